package search

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
)

// A folder is where an index lives. It holds a lock file, bleve's files, and a manifest.
type folder string

func (f folder) lockPath() string     { return filepath.Join(string(f), "lock") }
func (f folder) storePath() string    { return filepath.Join(string(f), "bleve") }
func (f folder) manifestPath() string { return filepath.Join(string(f), "seal.json") }

// folderFor makes the index's folder beside a database or, if that cannot be
// written, in the user's cache.
func folderFor(database string) (folder, error) {
	if resolved, err := filepath.EvalSymlinks(database); err == nil {
		database = resolved
	}
	beside := folder(database + ".index")
	besideErr := beside.create()
	if besideErr == nil {
		return beside, nil
	}
	cache, err := os.UserCacheDir()
	if err == nil {
		digest := sha256.Sum256([]byte(database))
		elsewhere := folder(filepath.Join(cache, "tiptoe", fmt.Sprintf("%x.index", digest[:12])))
		if err = elsewhere.create(); err == nil {
			return elsewhere, nil
		}
	}
	return "", fmt.Errorf("the search index can be written neither beside the database (%w) nor in the user's cache folder (%w)", besideErr, err)
}

func (f folder) create() error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	lock, err := os.OpenFile(f.lockPath(), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return lock.Close()
}

// A manifest describes bleve's files as a writer left them. It shows most damage
// before bleve meets it, and tells whether an update is needed without opening
// bleve at all. A writer removes it first, so an index without one was interrupted.
type manifest struct {
	State state
	Files map[string]stamp
}

type stamp struct {
	Size, Modified int64
	// Sum is zero for a segment, which is large and has a checksum of its own.
	Sum uint32
}

const segmentExtension = ".zap"

// readManifest gives fs.ErrNotExist if there is no manifest, and errUnusable if it is broken.
func (f folder) readManifest() (s manifest, _ error) {
	encoded, err := os.ReadFile(f.manifestPath())
	if errors.Is(err, fs.ErrNotExist) {
		return s, err
	}
	if err != nil || json.Unmarshal(encoded, &s) != nil {
		return s, unusable("its manifest is unreadable")
	}
	if files, err := f.stamps(); err != nil || !maps.Equal(files, s.Files) {
		return s, unusable("its files have been changed")
	}
	return s, nil
}

func (f folder) writeManifest(s manifest) (err error) {
	if s.Files, err = f.stamps(); err != nil {
		return err
	}
	encoded, err := json.Marshal(s)
	if err != nil {
		return err
	}
	draft := f.manifestPath() + ".new"
	if err := os.WriteFile(draft, encoded, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, f.manifestPath())
}

func (f folder) stamps() (map[string]stamp, error) {
	entries, err := os.ReadDir(f.storePath())
	if err != nil {
		return nil, err
	}
	stamps := map[string]stamp{}
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return nil, err
		}
		var content []byte
		if filepath.Ext(entry.Name()) != segmentExtension {
			if content, err = os.ReadFile(filepath.Join(f.storePath(), entry.Name())); err != nil {
				return nil, err
			}
		}
		stamps[entry.Name()] = stamp{info.Size(), info.ModTime().UnixNano(), crc32.ChecksumIEEE(content)}
	}
	return stamps, nil
}

// wipe removes bleve's files. They go aside first, so that a kill cannot leave half of them.
func (f folder) wipe() error {
	aside := f.storePath() + ".old"
	if err := os.RemoveAll(aside); err != nil {
		return err
	}
	if err := os.Rename(f.storePath(), aside); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(os.RemoveAll(f.manifestPath()), os.RemoveAll(aside))
}

// corruptSegments returns the segments that fail their checksums, which bleve
// writes but never compares.
func (f folder) corruptSegments() (paths []string) {
	entries, _ := os.ReadDir(f.storePath()) // Opening the store reports what matters.
	for _, entry := range entries {
		if path := filepath.Join(f.storePath(), entry.Name()); filepath.Ext(path) == segmentExtension && !hasValidChecksum(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// hasValidChecksum reports whether a file ends with the CRC-32 of the rest of it.
func hasValidChecksum(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return false
	}
	sum, stated := crc32.NewIEEE(), uint32(0)
	_, err = io.CopyN(sum, file, info.Size()-crc32.Size)
	return err == nil && binary.Read(file, binary.BigEndian, &stated) == nil && stated == sum.Sum32()
}
