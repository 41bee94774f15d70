package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tiptoe/tiptoe/internal/console"
)

// A durationFlag takes ms, s, m, h, d and w, alone or joined as in 1d12h.
type durationFlag struct{ value *time.Duration }

func (f durationFlag) Type() string { return "DURATION" }

func (f durationFlag) String() string { return console.Duration(*f.value) }

func (f durationFlag) Set(text string) (err error) {
	*f.value, err = console.ParseDuration(text)
	return err
}

// A sizeFlag takes bytes, KiB, MiB and GiB.
type sizeFlag struct{ value *int64 }

func (f sizeFlag) Type() string { return "SIZE" }

func (f sizeFlag) String() string {
	if *f.value%(1<<20) == 0 {
		return fmt.Sprintf("%dMiB", *f.value>>20)
	}
	return strconv.FormatInt(*f.value, 10)
}

func (f sizeFlag) Set(text string) (err error) {
	*f.value, err = console.ParseSize(text)
	return err
}

// A countFlag takes a whole number that is not negative.
type countFlag struct{ value *int }

func (f countFlag) Type() string   { return "N" }
func (f countFlag) String() string { return strconv.Itoa(*f.value) }

func (f countFlag) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return errors.New("want a whole number, 0 or more")
	}
	*f.value = n
	return nil
}

// A choiceFlag takes one of a few words.
type choiceFlag[T ~string] struct {
	value   *T
	choices []T
}

func choice[T ~string](value *T, choices ...T) choiceFlag[T] { return choiceFlag[T]{value, choices} }

func (f choiceFlag[T]) Type() string   { return "WORD" }
func (f choiceFlag[T]) String() string { return string(*f.value) }

func (f choiceFlag[T]) Set(text string) error {
	if !slices.Contains(f.choices, T(text)) {
		return fmt.Errorf("want one of %s", strings.Trim(fmt.Sprint(f.choices), "[]"))
	}
	*f.value = T(text)
	return nil
}

// A sinceFlag takes a duration before now, or a date.
type sinceFlag struct{ value *time.Time }

func (f sinceFlag) Type() string   { return "DURATION" }
func (f sinceFlag) String() string { return "" }

func (f sinceFlag) Set(text string) (err error) {
	*f.value, err = console.ParseSince(text)
	return err
}
