package upload

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"
)

// Limits of GitHub's contents API.
const (
	gitHubMaxFile   = 100 << 20 // documented, for reading
	gitHubLargeFile = 30 << 20  // not documented: users report that writes fail from about 37 MB
	gitHubMaxListed = 1000
)

// gitHub is a repository's default branch, which is what the contents API uses
// when no branch is named. Each change is a commit.
type gitHub struct {
	client      *http.Client
	api         string
	owner, repo string
	token       string
	retrier

	committing chan struct{} // a lock: concurrent commits conflict
	lastChange time.Time     // guarded by committing
}

func openGitHub(rest string, env func(string) string) (store, string, error) {
	owner, rest, _ := strings.Cut(rest, "/")
	repo, key, _ := strings.Cut(rest, "/")
	if !isGitHubName(owner) || !isGitHubName(repo) {
		return nil, "", errors.New("a GitHub destination is github://OWNER/REPO/PATH")
	}
	token := env("GITHUB_TOKEN")
	if token == "" {
		return nil, "", fmt.Errorf("set GITHUB_TOKEN to a token that may write the contents of %s/%s", owner, repo)
	}
	api, err := parseEndpoint("GITHUB_API_URL", cmp.Or(env("GITHUB_API_URL"), "https://api.github.com"))
	if err != nil {
		return nil, "", err
	}
	if ip, _ := netip.ParseAddr(api.Hostname()); api.Scheme == "http" && !ip.IsLoopback() && api.Hostname() != "localhost" {
		return nil, "", errors.New("GITHUB_API_URL must use https, or the token would travel unencrypted")
	}
	return &gitHub{
		client: newClient(), api: strings.TrimSuffix(api.String(), "/"), owner: owner, repo: repo, token: token,
		retrier: retrier{sleep, shouldRetryGitHub}, committing: make(chan struct{}, 1),
	}, key, nil
}

func isGitHubName(name string) bool {
	return strings.Trim(name, ".") != "" && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789._-") == ""
}

func (g *gitHub) describe(key string) string {
	return "github://" + g.owner + "/" + g.repo + "/" + key
}

func (g *gitHub) secrets() []string { return []string{g.token} }

func (g *gitHub) read(ctx context.Context, key string) (data []byte, err error) {
	err = g.do(ctx, func() error {
		file, err := g.statFile(ctx, key)
		if err == nil && file.Type == "" {
			return fs.ErrNotExist
		}
		if err == nil {
			data, err = g.download(ctx, key, file)
		}
		return err
	})
	return data, explainGitHub(err)
}

func (g *gitHub) write(ctx context.Context, key string, produce func(io.Writer) error) (changed bool, err error) {
	content, err := newSpool(produce)
	if err != nil {
		return false, err
	}
	defer content.discard()
	sha, err := blobSHA(content.reader())
	if err != nil {
		return false, err
	}
	// An attempt whose answer was lost may have landed: the next one then finds
	// the content in place, and changed stays true.
	err = g.change(ctx, func() error {
		file, err := g.statFile(ctx, key)
		if err != nil || file.SHA == sha {
			return err
		}
		changed = true
		return g.put(ctx, key, content.reader(), file.SHA)
	})
	if status := gitHubStatus(err); content.size > gitHubLargeFile && status != http.StatusUnauthorized && status != http.StatusNotFound &&
		err != nil && !errors.Is(err, errGitHubTooLarge) && ctx.Err() == nil {
		err = fmt.Errorf("the likely cause is the file's size, %d MB, since GitHub's API often fails from about 37 MB: export less, or push it with git: %w", content.size/1e6, err)
	}
	return changed, err
}

// append starts again from the file's present content after a conflict, so that
// another writer's lines are kept.
func (g *gitHub) append(ctx context.Context, key string, data []byte) error {
	var unconfirmed []byte // what an attempt sent that may have landed
	return g.change(ctx, func() error {
		file, err := g.statFile(ctx, key)
		var old []byte
		if err == nil && file.Type != "" {
			old, err = g.download(ctx, key, file)
		}
		if err != nil || (unconfirmed != nil && bytes.HasPrefix(old, unconfirmed)) {
			return err
		}
		whole := slices.Concat(old, data)
		err = g.put(ctx, key, io.NewSectionReader(bytes.NewReader(whole), 0, int64(len(whole))), file.SHA)
		if !isConflict(err) {
			unconfirmed = whole
		}
		return err
	})
}

func (g *gitHub) remove(ctx context.Context, key string) error {
	return g.change(ctx, func() error {
		file, err := g.statFile(ctx, key)
		if err != nil || file.Type == "" {
			return err
		}
		return g.commit(ctx, http.MethodDelete, key, gitHubCommit{"Delete " + key, file.SHA}, nil)
	})
}

func (g *gitHub) list(ctx context.Context, key string) (names []string, err error) {
	err = g.do(ctx, func() error {
		names = nil
		folder, err := g.stat(ctx, key)
		switch {
		case err != nil || folder.Type == "":
			return err
		case folder.Type != "dir":
			return errors.New("it is not a folder")
		case len(folder.Entries) >= gitHubMaxListed:
			names, err = g.listTree(ctx, folder.SHA)
			return err
		}
		for _, entry := range folder.Entries {
			if entry.Type == "file" {
				names = append(names, entry.Name)
			}
		}
		return nil
	})
	return names, explainGitHub(err)
}

// listTree lists a folder that is too large for the contents API.
func (g *gitHub) listTree(ctx context.Context, sha string) ([]string, error) {
	var tree struct {
		Truncated bool
		Tree      []struct{ Type, Path string }
	}
	body, err := g.get(ctx, "git/trees/"+sha, "application/vnd.github+json")
	if err == nil {
		err = json.Unmarshal(body, &tree)
	}
	if err != nil {
		return nil, err
	}
	if tree.Truncated {
		return nil, errors.New("the folder holds more files than GitHub will list")
	}
	var names []string
	for _, entry := range tree.Tree {
		if entry.Type == "blob" {
			names = append(names, entry.Path)
		}
	}
	return names, nil
}

// change runs attempts at one commit, while no other of ours is under way.
func (g *gitHub) change(ctx context.Context, attempt func() error) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case g.committing <- struct{}{}:
		defer func() { <-g.committing }()
		return explainGitHub(g.do(ctx, attempt))
	}
}

// explainGitHub adds the next step to the errors that have one.
func explainGitHub(err error) error {
	switch gitHubStatus(err) {
	case http.StatusUnauthorized:
		return fmt.Errorf("GITHUB_TOKEN is wrong or has expired: %w", err)
	case http.StatusForbidden, http.StatusNotFound: // GitHub says 404 of what a token may not see.
		if _, limited := shouldRetryGitHub(err); !limited {
			return fmt.Errorf(`check the repository's name, and that GITHUB_TOKEN has "contents: write" for it: %w`, err)
		}
	}
	return err
}
