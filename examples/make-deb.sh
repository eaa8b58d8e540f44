#!/bin/bash
# Builds build-deb/speechenhance_VERSION_ARCH.deb: the element, the command, the LADSPA plugin and the library.
set -euo pipefail
# shellcheck source=examples/packages.sh
source "$(dirname "$0")/packages.sh"
need_build_tools dpkg-dev
build=$PROJECT/build-deb
tree=$build/debian/speechenhance
libdir=lib/$(dpkg-architecture -qDEB_HOST_MULTIARCH)
umask 022

configure "$build" --prefix=/usr --libdir="$libdir" --strip -Dtests=false -Dpython=disabled \
  -Dcommand=enabled -Dladspa=enabled -Dstatic-fftw=true
rm -rf "$tree"
meson install -C "$build" --quiet --destdir "$tree"
gzip -9n "$tree"/usr/share/man/man1/*.1
# Debian's LADSPA hosts look here.
mkdir "$tree/usr/lib/ladspa"
ln -sr "$tree/usr/$libdir/ladspa/speechenhance.so" "$tree/usr/lib/ladspa/"

install -Dm644 -t "$tree/usr/share/doc/speechenhance" "$PROJECT"/docs/*.md
cat >"$tree/usr/share/doc/speechenhance/copyright" <<END
The sources of speechenhance are under the GNU Lesser General Public License,
version 2.1 or later: see /usr/share/common-licenses/LGPL-2.1. model.md, in this
folder, credits the audio that the built-in models were trained on.

These binaries include FFTW, copyright Matteo Frigo and the Massachusetts
Institute of Technology. FFTW is under the GNU General Public License, version 2
or later, and so the binaries are too: see /usr/share/common-licenses/GPL-2.
END

cd "$build"
mkdir "$tree/DEBIAN"
echo "activate-noawait ldconfig" >"$tree/DEBIAN/triggers"
echo "Source: speechenhance" >debian/control # dpkg-shlibdeps wants one
libraries=$(dpkg-shlibdeps -O "$tree"/usr/bin/* "$tree/usr/$libdir"/{gstreamer-1.0,ladspa}/*.so)
cat >"$tree/DEBIAN/control" <<END
Package: speechenhance
Version: $(pkg-config --modversion "$tree/usr/$libdir/pkgconfig/speechenhance.pc")
Architecture: $(dpkg --print-architecture)
Maintainer: The speechenhance maintainers
Section: sound
Priority: optional
Depends: ${libraries#*=}
Recommends: gstreamer1.0-plugins-base, gstreamer1.0-plugins-good, gstreamer1.0-tools
Built-Using: $(dpkg-query -W -f '${source:Package} (= ${source:Version})' "libfftw3-dev:$(dpkg --print-architecture)")
Description: noise removal for speech
 A GStreamer element, a command, a LADSPA plugin, a PipeWire microphone and a
 C library that remove noise from speech.
END
dpkg-deb --root-owner-group --build "$tree" "$build"
