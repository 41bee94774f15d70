// Example crawls the site named by its argument, and prints the heading of each page.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/tiptoe/tiptoe/crawler"
)

func main() {
	err := crawler.Crawl(context.Background(), "example.db", os.Args[1], func(page *crawler.Page) {
		fmt.Println(page.Record.URL, page.Select("h1"))
	})
	if err != nil {
		log.Fatal(err)
	}
}
