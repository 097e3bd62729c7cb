# shellcheck shell=bash disable=SC2154
# The built tests that Debian's OpenCoarrays package ships.

# The first kill an image, which needs a fault-tolerant MPI. The other reads a coarray that its
# owner may not have initialised yet, and OpenCoarrays' own list leaves it out too.
coarrays_left_out='^image_fail_|^increment_my_neighbor$'
coarrays_test_count=83

coarrays_prepare() {
    need libcoarrays-openmpi-dev
    local folders=(/usr/lib/*/open-coarrays/openmpi/bin/OpenCoarrays-*-tests)
    coarrays=${folders[0]}
    [ -d "$coarrays" ] || die "found no tests of OpenCoarrays at $coarrays"
    mapfile -t coarrays_tests < <(find "$coarrays" -type f -printf '%f\n' |
        grep -vE "$coarrays_left_out" | sort)
    [ ${#coarrays_tests[@]} -ge $coarrays_test_count ] ||
        die "$coarrays has ${#coarrays_tests[@]} tests to run, not $coarrays_test_count"
}

# Prints the number of images that OpenCoarrays' own test list gives a test, but at least two.
coarrays_images() {
    case $1 in
    teams_subset | get_communicator | sendget_convert_* | convert-before-put | strided_sendget | \
        sync_image_ring_* | asynchronous_hello_world | issue-422-send-get | static_event_*) echo 3 ;;
    co_broadcast_alloc_mixed) echo 2 ;;
    co_* | random_init | get_with_vector_index | allocatable_p2p_* | image_status_*) echo 4 ;;
    teams_coarray_*) echo 5 ;;
    async_comp_alloc) echo 6 ;;
    allocate_as_barrier_proc | team_number | sync_team | syncall | *syncimages* | atomics | \
        source-alloc-sync | issue-488-* | issue-493-*) echo 8 ;;
    *) echo 2 ;;
    esac
}

maps_every_rank() {
    local route
    read -r _ _ _ route _ <<<"$(config_row "$config")"
    [[ $hosts == 1 && $route == mapped ]]
}

coarrays_jobs() {
    local test
    for test in "${coarrays_tests[@]}"; do
        if [[ $test == sendget_convert_* ]]; then
            # OpenCoarrays converts the buffer of an MPI_Get before the unlock that completes it.
            if maps_every_rank; then job "$test" coarrays_run "$test"; fi
        elif [[ $test == issue-488-* ]]; then
            job "$test true" coarrays_run "$test" true
            job "$test false" coarrays_run "$test" false
        else
            job "$test" coarrays_run "$test"
        fi
    done
}

# coarrays_run TEST [ARG]
coarrays_run() {
    launch "$(coarrays_images "$1")" "$coarrays/$1" "${@:2}"
    verdict coarrays_is_content
}

coarrays_is_content() {
    grep -qi 'Test passed' "$log" && ! grep -qi 'Test failed' "$log"
}
