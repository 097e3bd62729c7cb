#!/bin/bash
# A user's build from a git clone, which holds only what .gitignore lets in.
source "$(dirname "$0")/user.sh"
need git

copy_sources "$work/origin"
cd "$work/origin"
succeeds git init
succeeds git add .
succeeds git -c user.name=rdmax -c user.email=rdmax@localhost commit -m Sources
cd "$work"
succeeds as_user git clone "file://$work/origin" clone
rm -rf origin

cd clone
succeeds as_user ./autogen.sh
succeeds as_user ./configure MPICC="$mpicc" CFLAGS=-O0 --prefix="$prefix"
succeeds as_user make -j2 install
check_install_stands_alone
echo ok
