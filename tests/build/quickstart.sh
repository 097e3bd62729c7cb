#!/bin/bash
# The first command that a new user types.
source "$(dirname "$0")/common.sh"

succeeds "$top/tools/quickstart"
says ' 0 bins differ'
says 'served by rdmax; routes from rank 0: mapped$'
says 'served by rdmax; routes from rank 0: mapped,message$'
echo ok
