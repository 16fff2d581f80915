#!/usr/bin/env bash
# Debian's MediaWiki is unpacked rather than installed, since its package would bring in and start a web server.
set -euo pipefail
bash .ci/apt php-cli php-intl php-mbstring php-sqlite3 php-xml
target=~/.cache/reportgen-tests/mediawiki
[ -e "$target/ready" ] && exit
$([ "$(id -u)" = 0 ] || echo sudo -E) apt-get -o DPkg::Lock::Timeout=600 update -qq
mkdir -p "$target" && cd "$target"
apt-get download -qq mediawiki mediawiki-classes
for package in ./*.deb; do
    dpkg-deb -x "$package" . && rm "$package"
done
touch ready
