# shellcheck shell=bash disable=SC2034
# The flags and the verdict of `tools/check --sanitize`.

# The plug-in stays loaded after MPI_Finalize, so that the leak report can name its functions.
variant_flags=(-O1 -g -fno-omit-frame-pointer '-fsanitize=address,undefined'
    -fno-sanitize-recover=all '-Wl,-z,nodelete')

# Open MPI leaks in every run, so the reports decide the verdict and the exit status does not.
send_reports_to() {
    export ASAN_OPTIONS="log_path=$1:exitcode=0:allocator_may_return_null=1:quarantine_size_mb=16"
    ASAN_OPTIONS+=":stack_trace_format='  #%n %f %S (%m)'"
    # GCC 12's runtime guesses the extent of a plug-in's thread-local block, and its leak scan crashes
    # when the guess is wrong. Without the guess the scan has fewer roots, so it misses no leak.
    ASAN_OPTIONS+=:intercept_tls_get_addr=0
    ASAN_OPTIONS+=:verify_asan_link_order=0 # the strict fabric is preloaded
    export UBSAN_OPTIONS=print_stacktrace=1:exitcode=1
}

# Prints every error, and each leak of a block that our code allocated: the first frame outside
# the sanitizer and the C library decides.
findings() {
    awk -v RS= '
        FNR == 1 { broken = 0 }
        /ERROR: AddressSanitizer|runtime error:|Sanitizer has encountered|CHECK failed/ { broken = 1 }
        broken { print $0 "\n"; next }
        /^(Direct|Indirect) leak/ {
            count = split($0, frames, "\n")
            for (i = 2; i < count && frames[i] ~ /\/lib(asan|c)\.so/;) i++
            if (frames[i] ~ /mca_osc_rdmax|osc_rdma\//) print $0 "\n"
        }' "$@"
}

# reports_are_clean LOG REPORT-PREFIX: puts what was found at the top of the job's log.
reports_are_clean() {
    local reports=("$2".*) found=''
    [ ! -f "${reports[0]}" ] || found=$(findings "${reports[@]}")
    if [ -n "$found" ]; then
        printf '%s\n\n%s\n' "$found" "$(<"$1")" >"$1"
        return 1
    fi
    ! grep -q 'runtime error:' "$1"
}
