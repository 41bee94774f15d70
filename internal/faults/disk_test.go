//go:build linux

package faults

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	web "github.com/tiptoe/tiptoe/internal/testweb"
)

// noise is text that does not compress away.
func noise(int) string {
	var text strings.Builder
	for range 1000 {
		text.WriteString(rand.Text())
	}
	return text.String()
}

// TestInterrupted fills the disk by a limit on file size, which needs no privilege.
func TestAFullFileSystemStopsTheRunWhichThenResumes(t *testing.T) {
	const pages = 400
	_, seeds := hosts(t, 1, web.Routes{"*": slowly(tree(pages, noise))})
	p := newPlace(t)
	if err := syscall.Mount("tmpfs", p.dir, "tmpfs", 0, "size=2m"); err != nil {
		t.Skipf("cannot mount one: %v", err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(p.dir, syscall.MNT_DETACH) })
	c := p.command("crawl", seeds[0], "--json")
	c.wantFailure(t, "lab.db", "make room")
	if err := syscall.Mount("tmpfs", p.dir, "tmpfs", syscall.MS_REMOUNT, "size=200m"); err != nil {
		t.Fatal(err)
	}
	p.run("db", "verify")
	p.wantStored(records(t, c.stdout.String()))
	p.run("crawl")
	wantEqual(t, "pages in the end", len(records(t, p.run("pages", "--json"))), pages)
}

func TestAReadOnlyFolderCanBeReadAndExplainsTheRest(t *testing.T) {
	_, seeds := hosts(t, 1, web.Routes{"*": tree(3, prose)})
	p := newPlace(t)
	p.run("crawl", seeds[0])
	for path, mode := range map[string]os.FileMode{p.path("lab.db"): 0o444, p.dir: 0o555, filepath.Dir(p.dir): 0o755} {
		if err := os.Chmod(path, mode); err != nil {
			t.Fatal(err)
		}
	}
	t.Cleanup(func() { _ = os.Chmod(p.dir, 0o755) })
	unprivileged := func(args ...string) *process {
		c := p.command(args...)
		if os.Getuid() == 0 { // Permissions do not bind root.
			c.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		}
		return c
	}
	if c := unprivileged("pages", "--json"); c.Run() != nil || len(records(t, c.stdout.String())) != 3 {
		t.Errorf("pages: %s%s", &c.stdout, &c.stderr)
	}
	unprivileged("crawl").wantFailure(t, "lab.db", "permissions")
	unprivileged("crawl", seeds[0], "--db", "new.db").wantFailure(t, "new.db", "permissions")
	p.command("crawl", seeds[0], "--db", "no/such/folder.db").wantFailure(t, "no/such/folder.db")
}
