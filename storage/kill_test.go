package storage

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

const killedFile = "TIPTOE_TEST_FILE_TO_MIGRATE"

func TestAMigrationSurvivesKills(t *testing.T) {
	if path := os.Getenv(killedFile); path != "" {
		fmt.Println("started")
		db := must(Open(path))
		wantEqual(t, "Build", graphOf(db).Build(t.Context(), nil), nil)
		return
	}
	db, w := must(Open(filepath.Join(t.TempDir(), "new.db"))), newWeb()
	update(t, db, func(tx *Tx) {
		for n := range 10 { // The addresses take more than one batch.
			targets := []string{"http://hub/"}
			for link := range migrationRecords / 9 {
				targets = append(targets, fmt.Sprintf("http://h%d/%d/%d", link%50, n, link))
			}
			w.page(tx, fmt.Sprint("http://a/", n), targets...)
		}
	})
	want := linkList(t, db, LinkQuery{})
	db.Close()
	path := writeFile(t, asFormat1(t, must(os.ReadFile(db.Path()))))

	// Each try lives longer than the last, until one ends by itself.
	random, kills := rand.New(rand.NewPCG(5, 6)), 0
	for life := time.Millisecond; ; life += time.Duration(float64(life) * (1 + random.Float64())) {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), killedFile+"="+path)
		output := bufio.NewReader(must(child.StdoutPipe()))
		wantEqual(t, "starting", child.Start(), nil)
		must(output.ReadString('\n'))
		timer := time.AfterFunc(life, func() { _ = child.Process.Kill() })
		err := child.Wait()
		if timer.Stop() || err == nil {
			wantEqual(t, "the last try", err, nil)
			break
		}
		kills++
		killed := must(OpenReadOnly(path))
		wantSound(t, killed)
		wantEqual(t, "a URL after a kill", len(must(killed.Why("http://h7/9/57"))), 2)
		killed.Close()
	}
	db = must(OpenReadOnly(path))
	defer db.Close()
	wantSound(t, db)
	wantEqual(t, "killed, and the links are the same", []bool{kills > 0, linkList(t, db, LinkQuery{}) == want}, []bool{true, true})
}
