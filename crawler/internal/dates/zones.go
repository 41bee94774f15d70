package dates

import (
	"strings"
	"time"
	_ "time/tzdata" // so that a zone's name means the same on a machine without zone files
)

// zoneOffset returns a lower-case zone abbreviation's minutes east of UTC.
// Of an ambiguous one it takes RFC 822's meaning, or else the most populous
// zone's: CST is American, BST British and IST Indian.
func zoneOffset(name string) (minutes int, known bool) {
	const hour = 60
	switch name {
	case "sst":
		return -11 * hour, true
	case "hst", "hast":
		return -10 * hour, true
	case "akst", "hdt", "hadt":
		return -9 * hour, true
	case "pst", "akdt", "pt":
		return -8 * hour, true
	case "mst", "pdt", "mt":
		return -7 * hour, true
	case "cst", "mdt", "ct":
		return -6 * hour, true
	case "est", "cdt", "cot", "pet", "et":
		return -5 * hour, true
	case "edt", "ast", "clt", "vet", "bot", "pyt":
		return -4 * hour, true
	case "nst":
		return -3*hour - 30, true
	case "adt", "art", "brt", "clst", "uyt", "pyst":
		return -3 * hour, true
	case "ndt":
		return -2*hour - 30, true
	case "brst":
		return -2 * hour, true
	case "gmt", "utc", "ut", "z", "wet":
		return 0, true
	case "cet", "bst", "west", "wat", "mez", "met":
		return 1 * hour, true
	case "cest", "cedt", "eet", "mesz", "mest", "sast", "cat":
		return 2 * hour, true
	case "eest", "eedt", "msk", "мск", "eat", "trt", "idt":
		return 3 * hour, true
	case "irst":
		return 3*hour + 30, true
	case "gst", "msd", "azt", "samt":
		return 4 * hour, true
	case "irdt", "aft":
		return 4*hour + 30, true
	case "pkt", "uzt", "yekt":
		return 5 * hour, true
	case "ist", "slst":
		return 5*hour + 30, true
	case "npt":
		return 5*hour + 45, true
	case "bdt", "omst":
		return 6 * hour, true
	case "mmt":
		return 6*hour + 30, true
	case "ict", "wib", "krat", "novt":
		return 7 * hour, true
	case "hkt", "sgt", "myt", "pht", "awst", "wita", "irkt":
		return 8 * hour, true
	case "jst", "kst", "wit", "yakt":
		return 9 * hour, true
	case "acst":
		return 9*hour + 30, true
	case "aest", "chst", "pgt", "vlat":
		return 10 * hour, true
	case "acdt":
		return 10*hour + 30, true
	case "aedt":
		return 11 * hour, true
	case "nzst", "fjt":
		return 12 * hour, true
	case "nzdt":
		return 13 * hour, true
	}
	return 0, false
}

// regionOf returns the place that an American abbreviation without a season
// stands for, or nil.
func regionOf(zone string) *time.Location {
	switch zone {
	case "et":
		return loadLocation("America/New_York")
	case "ct":
		return loadLocation("America/Chicago")
	case "mt":
		return loadLocation("America/Denver")
	case "pt":
		return loadLocation("America/Los_Angeles")
	}
	return nil
}

func loadLocation(name string) *time.Location {
	location, err := time.LoadLocation(name)
	if err != nil {
		return nil
	}
	return location
}

// cutLocation removes a closing zone name such as Europe/Paris from a date.
// It reports false if there is such a name and it is unknown.
func cutLocation(s string) (rest string, location *time.Location, ok bool) {
	i := strings.LastIndexAny(s, " [(") + 1
	name := strings.TrimRight(s[i:], "])")
	area, _, _ := strings.Cut(name, "/")
	switch area {
	case "Africa", "America", "Asia", "Atlantic", "Australia", "Canada", "Etc", "Europe", "Indian", "Pacific", "US":
		location = loadLocation(name)
		return s[:i], location, location != nil
	}
	return s, nil, true
}
