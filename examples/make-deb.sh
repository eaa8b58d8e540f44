#!/bin/bash
# Builds build-deb/speechenhance_VERSION_ARCH.deb, with the plugin, the command and the library.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=examples/packages.sh
source "$root/examples/packages.sh"
need_packages "${BUILD_PACKAGES[@]}" dpkg-dev
build=$root/build-deb
tree=$build/debian/speechenhance
umask 022

configure "$root" "$build" --prefix=/usr --libdir="lib/$(dpkg-architecture -qDEB_HOST_MULTIARCH)" --strip -Dtests=false
rm -rf "$tree"
meson install -C "$build" --quiet --destdir "$tree"
install -Dm644 "$root/COPYING" "$tree/usr/share/doc/speechenhance/copyright"
install -m644 "$root/docs/model.md" "$tree/usr/share/doc/speechenhance/"
gzip -9n "$tree"/usr/share/man/man1/*.1

cd "$build"
mkdir "$tree/DEBIAN"
echo "activate-noawait ldconfig" >"$tree/DEBIAN/triggers"
echo "Source: speechenhance" >debian/control # dpkg-shlibdeps wants one
libraries=$(dpkg-shlibdeps -O "$tree"/usr/bin/* "$tree"/usr/lib/*/gstreamer-1.0/*.so)
version=$(gst/tools/speech-enhance --version)
cat >"$tree/DEBIAN/control" <<END
Package: speechenhance
Version: ${version##* }
Architecture: $(dpkg --print-architecture)
Maintainer: The speechenhance maintainers
Section: sound
Priority: optional
Depends: ${libraries#*=}, gstreamer1.0-plugins-base, gstreamer1.0-plugins-good
Recommends: gstreamer1.0-plugins-bad, gstreamer1.0-libav, gstreamer1.0-tools
Description: speech enhancement for GStreamer
 An element, a command and a C library that remove noise from speech.
END
dpkg-deb --root-owner-group --build "$tree" "$build"
