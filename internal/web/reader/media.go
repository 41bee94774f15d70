package reader

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/tiptoe/tiptoe/internal/web/view"
	"github.com/tiptoe/tiptoe/storage"
)

// These are the media that an item may be, as pages name them.
const (
	audio = "Audio"
	video = "Video"
)

type enclosure struct {
	storage.Enclosure
	Name string
	// Medium is empty for a file that cannot be played.
	Medium string
}

func enclosuresOf(item storage.Item) (all []enclosure) {
	for _, e := range item.Enclosures {
		if address, err := url.Parse(view.WebLink(e.URL)); err == nil && address.Host != "" {
			all = append(all, enclosure{e, view.Shorten(path.Base(address.Path), 80), mediumOfFile(e.Type, address.Path)})
		}
	}
	return all
}

// mediumOfFile goes by the type or, if that names no medium, by the extension.
func mediumOfFile(mediaType, name string) string {
	kind, _, _ := strings.Cut(strings.ToLower(mediaType), "/")
	switch extension := strings.ToLower(path.Ext(name)); {
	case kind == "audio":
		return audio
	case kind == "video":
		return video
	case slices.Contains([]string{".mp3", ".m4a", ".m4b", ".aac", ".ogg", ".oga", ".opus", ".flac", ".wav"}, extension):
		return audio
	case slices.Contains([]string{".mp4", ".m4v", ".webm", ".ogv", ".mov"}, extension):
		return video
	}
	return ""
}

// videoPages returns how the addresses of videos start, without the scheme and "www.".
func videoPages() []string {
	return []string{"youtube.com/watch?", "m.youtube.com/watch?", "youtube.com/shorts/", "youtube.com/live/", "youtu.be/", "dailymotion.com/video/", "bilibili.com/video/"}
}

// mediumOf says whether an item is a video or a recording.
func mediumOf(item storage.Item) string {
	_, address, _ := strings.Cut(item.Link, "://")
	if slices.ContainsFunc(videoPages(), func(start string) bool { return strings.HasPrefix(strings.TrimPrefix(address, "www."), start) }) {
		return video
	}
	for _, e := range enclosuresOf(item) {
		if e.Medium != "" {
			return e.Medium
		}
	}
	return ""
}
