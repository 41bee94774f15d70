package storage

import (
	"bytes"
	"testing"
)

func TestALargeRobotsFileIsStoredSmallAndReadWhole(t *testing.T) {
	db, body := openTest(t), bytes.Repeat([]byte("Disallow: /private/\n"), 1000)
	update(t, db, func(tx *Tx) {
		tx.PutRobots(Robots{Origin: "http://a.test", Body: body})
		wantEqual(t, "it is small", len(tx.bucket(robotsBucket).Get([]byte("http://a.test"))) < largeRobots, true)
	})
	wantEqual(t, "it is whole", bytes.Equal(must(db.Robots("http://a.test")).Body, body), true)
}
