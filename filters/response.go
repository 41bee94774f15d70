package filters

import (
	"fmt"
	"net/http"
	"path"
	"strings"
)

// CheckStatus returns HTTPStatus, and a cause such as "HTTP 404 Not Found",
// for every status but 200 and 203. Redirects and 304 are for the caller to take first.
func CheckStatus(status int) (Reason, string) {
	if status == http.StatusOK || status == http.StatusNonAuthoritativeInfo {
		return "", ""
	}
	return HTTPStatus, strings.TrimSpace(fmt.Sprintf("HTTP %d %s", status, http.StatusText(status)))
}

// CheckType returns ContentType, and the type, if a Content-Type header rules
// out a page, a feed and a sitemap. A missing or vague type passes, since the
// body decides.
func CheckType(contentType string) (Reason, string) {
	if end := strings.IndexAny(contentType, ";,"); end >= 0 {
		contentType = contentType[:end]
	}
	mediaType := strings.ToLower(strings.Trim(contentType, " \t\"'"))
	mediaType, _, _ = strings.Cut(mediaType, " ")
	family, subtype, _ := strings.Cut(mediaType, "/")
	switch family {
	case "image", "audio", "video", "font", "model":
	default:
		switch strings.TrimPrefix(subtype[strings.LastIndexByte(subtype, '+')+1:], "x-") {
		case "html", "xhtml", "xml", "json", "rss", "atom", "rdf", "plain", "octet-stream", "unknown", "*", "":
			return "", ""
		}
	}
	return ContentType, fmt.Sprintf("%.100s", mediaType)
}

// CheckExtension returns ContentType, and the cause, if a clean URL plainly
// names a file that is no document, so that it need not be requested.
func CheckExtension(clean string) (Reason, string) {
	name := strings.ToLower(pathOf(clean)[len(folderOf(clean)):])
	// A wiki's File:Cat.jpg is a page, and a sitemap may be compressed.
	if strings.Contains(name, ":") || strings.HasSuffix(name, ".xml.gz") {
		return "", ""
	}
	switch extension := path.Ext(name); extension {
	case ".jpg", ".jpeg", ".png", ".gif", ".webp", ".avif", ".heic", ".bmp", ".ico", ".svg", ".svgz", ".tif", ".tiff", ".psd", ".eps",
		".mp3", ".m4a", ".aac", ".ogg", ".oga", ".opus", ".flac", ".wav", ".wma",
		".mp4", ".m4v", ".mkv", ".webm", ".avi", ".mov", ".mpg", ".mpeg", ".ogv", ".wmv", ".flv", ".swf",
		".zip", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".7z", ".rar", ".tar", ".jar", ".whl",
		".exe", ".msi", ".dll", ".dmg", ".iso", ".deb", ".rpm", ".apk", ".bin", ".wasm", ".torrent",
		".pdf", ".doc", ".docx", ".xls", ".xlsx", ".ppt", ".pptx", ".odt", ".ods", ".odp", ".rtf", ".epub", ".mobi",
		".css", ".js", ".mjs", ".woff", ".woff2", ".ttf", ".otf", ".eot":
		return ContentType, "the address ends in " + extension
	}
	return "", ""
}
