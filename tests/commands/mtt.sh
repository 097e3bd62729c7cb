#!/bin/bash
# mtt/run's choice of tests and its verdict on a report. The client itself is not needed.
source "$(dirname "$0")/common.sh"
need python3

MTT_HOME='' fails "$top/mtt/run"
says 'set MTT_HOME'
MTT_HOME=$work fails "$top/mtt/run"
says 'has no pyclient/pymtt.py'
fails "$top/mtt/run" --list --osu "$work"
says 'has no built osu_put_latency'
succeeds "$top/mtt/run" --list --config none --match 'commands/mtt'
says_only 'none 1 tests/commands/mtt.sh'

printf '[TestRun:%s]\n' one two >"$work/tests.ini"
ran='<system-out>1 passed, 0 failed</system-out>'
skipped='<failure/><system-err>Prior dependent step failed</system-err>'

# judge STATUS NAME=CONTENT...
judge() {
    local case
    for case in MiddlewareBuild= "${@:2}"; do
        echo "<testcase name='${case%%=*}'>${case#*=}</testcase>"
    done | sed -e '1i <testsuite>' -e '$a </testsuite>' >"$work/junit.xml"
    ends_with "$1" /usr/bin/python3 -B "$top/mtt/verdict.py" "$work/tests.ini" "$work/junit.xml"
}

judge 0 TestBuild= "TestRun:one=$ran" "TestRun:two=$ran"
says_only '2 passed, 0 failed'
judge 1 TestBuild= 'TestRun:one=<failure/>' "TestRun:two=$ran"
says_only 'failed: TestRun:one' '1 passed, 1 failed'
judge 1 TestBuild= "TestRun:one=$ran"
says_only 'not run: TestRun:two' 'only 1 of 2 tests ran' '1 passed, 1 failed'
judge 1 TestBuild= "TestRun:one=$ran" TestRun:two=
says 'only 1 of 2 tests ran'
judge 1 'TestBuild=<error/>' "TestRun:one=$skipped" "TestRun:two=$skipped"
says_only 'failed: TestBuild' 'only 0 of 2 tests ran' '0 passed, 2 failed'
ends_with 1 /usr/bin/python3 -B "$top/mtt/verdict.py" "$work/tests.ini" "$work/absent.xml"
says 'no usable report'
echo ok
