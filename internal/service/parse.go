package service

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// CleanAddress returns the form in which the database knows an address that a user typed.
func CleanAddress(typed string) (string, error) {
	clean, _, err := filters.ParseAddress(typed)
	if err != nil {
		return "", errorf(Invalid, "%v", err)
	}
	return clean, nil
}

// findAt looks up an address as a user typed it. One with no scheme may be http too.
func findAt[T any](typed string, find func(address string) (T, error)) (found T, err error) {
	address, err := CleanAddress(typed)
	if err != nil {
		return found, err
	}
	address += filters.FragmentRoute(typed)
	found, err = find(address)
	if errors.Is(err, storage.ErrNotFound) && !strings.Contains(typed, "://") {
		found, err = find(strings.Replace(address, "https:", "http:", 1))
	}
	if plain, _, _ := strings.Cut(typed, "#"); errors.Is(err, storage.ErrNotFound) && filters.FragmentRoute(typed) != "" {
		return findAt(plain, find) // The site may not have been rendered.
	}
	if errors.Is(err, storage.ErrNotFound) {
		err = fmt.Errorf("%s: %w", address, storage.ErrNotFound)
	}
	return found, err
}

// HostName returns the host name in what a user typed as a host, which may be nothing.
func HostName(typed string) (string, error) {
	if typed == "" {
		return "", nil
	}
	if strings.Count(typed, ":") > 1 && !strings.ContainsAny(typed, "[/") {
		typed = "[" + typed + "]"
	}
	clean, err := CleanAddress(typed)
	return filters.Host(clean), err
}

// URLStates returns the states by which URLs can be selected.
func URLStates() []storage.State {
	return []storage.State{
		storage.StateQueued, storage.StatePage, storage.StateFeed, storage.StateSitemap,
		storage.StateRedirect, storage.StateSkipped, storage.StateRejected, storage.StateFailed,
	}
}

// Reasons returns the reasons by which URLs can be selected.
func Reasons() (all []filters.Reason) {
	for _, gate := range filters.Gates() {
		all = append(all, gate.Reasons...)
	}
	return all
}

// PollStatuses returns the statuses by which feeds can be selected.
func PollStatuses() []storage.PollStatus {
	return []storage.PollStatus{storage.PollOK, storage.PollNotModified, storage.PollEmpty, storage.PollFailed, storage.PollDeferred, storage.PollGone}
}
