# .ci/release runs nfpm with this file, in a folder that holds one system's build.
name: tiptoe
version: ${VERSION}
arch: ${ARCH}
section: web
license: MIT
maintainer: The tiptoe maintainers
description: A polite web crawler with a speciality in feeds
recommends: [ca-certificates]
suggests: [chromium, poppler-utils]
contents:
  - {src: tiptoe, dst: /usr/bin/tiptoe}
  - {src: man/*.1.gz, dst: /usr/share/man/man1/}
  - {src: completions/tiptoe.bash, dst: /usr/share/bash-completion/completions/tiptoe}
  - {src: completions/tiptoe.zsh, dst: /usr/share/zsh/vendor-completions/_tiptoe, packager: deb}
  - {src: completions/tiptoe.zsh, dst: /usr/share/zsh/site-functions/_tiptoe, packager: rpm}
  - {src: completions/tiptoe.fish, dst: /usr/share/fish/vendor_completions.d/tiptoe.fish}
  - {src: README.md, dst: /usr/share/doc/tiptoe/README.md}
  - {src: LICENSE, dst: /usr/share/doc/tiptoe/copyright}
  - {src: docs, dst: /usr/share/doc/tiptoe/docs, type: tree}
  - {src: packaging/tiptoe.service, dst: /usr/lib/systemd/system/tiptoe.service}
  - {src: packaging/tiptoe.sysusers, dst: /usr/lib/sysusers.d/tiptoe.conf}
  - {src: packaging/feeds.txt, dst: /etc/tiptoe/feeds.txt, type: config|noreplace}
  - {src: packaging/env, dst: /etc/tiptoe/env, type: config|noreplace, file_info: {mode: 0600}}
scripts:
  postinstall: packaging/postinstall
  preremove: packaging/preremove
