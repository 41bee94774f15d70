version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gochecknoinits
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    errcheck:
      exclude-functions:
        - (io.Closer).Close
        - (io.ReadCloser).Close
        - (net.Conn).Close
        - (net.Listener).Close
        # Nothing is buffered: a commit is on disk when it returns.
        - (*github.com/tiptoe/tiptoe/storage.DB).Close
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    # Imports point down: cmd, internal, crawler, storage, politeness, filters.
    depguard:
      rules:
        only-storage-knows-bbolt:
          files: ["!**/storage/**"]
          deny:
            - pkg: go.etcd.io/bbolt
              desc: only storage imports bbolt
        front-ends:
          files: ["**/internal/control/*.go", "**/internal/daemon/*.go", "!$test"]
          deny:
            - pkg: github.com/tiptoe/tiptoe/internal/web
              desc: imports point down
            - pkg: github.com/tiptoe/tiptoe/internal/mcp
              desc: imports point down
        parts-of-web:
          files: ["**/internal/web/*/*.go", "!$test"]
          deny:
            - pkg: github.com/tiptoe/tiptoe/internal/web$
              desc: imports point down
            - pkg: github.com/tiptoe/tiptoe/internal/control
              desc: imports point down
            - pkg: github.com/tiptoe/tiptoe/internal/daemon
              desc: imports point down
        service:
          files: ["**/internal/service/*.go", "!$test"]
          deny:
            - pkg: github.com/tiptoe/tiptoe/internal/web
              desc: imports point down
            - pkg: github.com/tiptoe/tiptoe/internal/mcp
              desc: imports point down
            - pkg: github.com/tiptoe/tiptoe/internal/control
              desc: imports point down
            - pkg: github.com/tiptoe/tiptoe/internal/daemon
              desc: imports point down
        below-service:
          files: ["**/internal/{blogroll,console,deliver,demo,directory,export,lists,report,search,upload}/**", "!$test"]
          deny:
            - pkg: github.com/tiptoe/tiptoe/internal/web
              desc: imports point down
            - pkg: github.com/tiptoe/tiptoe/internal/mcp
              desc: imports point down
            - pkg: github.com/tiptoe/tiptoe/internal/control
              desc: imports point down
            - pkg: github.com/tiptoe/tiptoe/internal/daemon
              desc: imports point down
            - pkg: github.com/tiptoe/tiptoe/internal/service
              desc: imports point down
        crawler:
          files: ["**/crawler/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tiptoe/tiptoe/internal/htmltree
            - github.com/tiptoe/tiptoe/internal/sites
            - github.com/tiptoe/tiptoe/internal/textdiff
          deny:
            - pkg: github.com/tiptoe/tiptoe/internal
              desc: internal is built on crawler
        parts-of-crawler:
          files: ["**/crawler/internal/**", "**/crawler/document/**", "!$test"]
          deny:
            - pkg: github.com/tiptoe/tiptoe/crawler$
              desc: imports point down
        below-crawl:
          files: ["**/crawler/internal/{linkcheck,revisit,scope,urlqueue,trap,poll,listpage,discover,images,platform}/*.go", "!$test"]
          deny:
            - pkg: github.com/tiptoe/tiptoe/crawler/internal/crawl
              desc: imports point down
        below-runs:
          files: ["**/crawler/internal/{run,render,cluster,frontier,redirect,fetch,writer,feed,sitemap,page,recognize,article,formats}/*.go", "!$test"]
          deny:
            - pkg: github.com/tiptoe/tiptoe/crawler/internal/crawl
              desc: imports point down
            - pkg: github.com/tiptoe/tiptoe/crawler/internal/scope
              desc: imports point down
            - pkg: github.com/tiptoe/tiptoe/crawler/internal/urlqueue
              desc: imports point down
            - pkg: github.com/tiptoe/tiptoe/crawler/internal/poll
              desc: imports point down
            - pkg: github.com/tiptoe/tiptoe/crawler/internal/discover
              desc: imports point down
            - pkg: github.com/tiptoe/tiptoe/crawler/internal/images
              desc: imports point down
        workers:
          files: ["**/crawler/internal/{fetch,feed,sitemap,page,dates}/*.go", "!$test"]
          deny:
            - pkg: github.com/tiptoe/tiptoe/crawler/internal/run
              desc: imports point down
            - pkg: github.com/tiptoe/tiptoe/crawler/internal/frontier
              desc: imports point down
            - pkg: github.com/tiptoe/tiptoe/crawler/internal/writer
              desc: imports point down
        below-crawler:
          files: ["**/htmltree/*.go", "**/internal/sites/*.go", "**/textdiff/*.go", "**/storage/**", "**/politeness/*.go", "**/filters/*.go"]
          deny:
            - pkg: github.com/tiptoe/tiptoe/internal
              desc: imports point down
            - pkg: github.com/tiptoe/tiptoe/crawler
              desc: imports point down
        pure:
          files: ["**/politeness/*.go", "**/filters/*.go", "!$test"]
          deny:
            - pkg: github.com/tiptoe/tiptoe/storage
              desc: imports point down
            - pkg: os
              desc: politeness and filters do no I/O
            - pkg: net$
              desc: politeness and filters do no I/O
        filters:
          files: ["**/filters/*.go"]
          deny:
            - pkg: github.com/tiptoe/tiptoe/politeness
              desc: imports point down
  exclusions:
    rules:
      # The methods of requests implement generic interfaces, which unparam does not see.
      - path: internal/service/
        linters: [unparam]
        text: '\)\.(get|list|apply|run) - '
      # These hold words of other languages, and mistakes made on purpose.
      - path: (recognize/vendors|match/title_test)\.go
        linters: [misspell]
      - path: _test\.go
        linters: [errcheck]
        source: '\.(Write|WriteString|Close)\('

formatters:
  enable:
    - gofmt
