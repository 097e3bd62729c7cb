# shellcheck shell=bash disable=SC2034
# What `tools/check --thread-sanitize` puts in place of the flags and findings of sanitizers.sh.

# The plug-in stays loaded after MPI_Finalize, so that late reports can name its functions.
variant_flags=(-O1 -g -fsanitize=thread -Wno-tsan '-Wl,-z,nodelete')

# Open MPI takes its own mutexes in both orders, and rdmax's locks are no pthread mutexes.
send_reports_to() {
    export TSAN_OPTIONS="log_path=$1:exitcode=0:detect_deadlocks=0:suppress_equal_addresses=0"
    TSAN_OPTIONS+=":history_size=7:stack_trace_format='  #%n %f %S (%m)'"
}

# The sanitizer cannot see order that Open MPI or another process makes. docs/dev/testing.md lists the
# races that are left out for that reason.
findings() {
    awk -v RS='==================\n' '
        function actor(access,    frames, count, i) {
            count = split(access, frames, "\n")
            for (i = 1; i <= count; i++)
                if (frames[i] ~ /^ *#/ && frames[i] !~ /\/lib(tsan|c)\.so/) return frames[i]
        }
        function is_hosts(frame) {
            return frame ~ /\/include\/openmpi\// ||
                (frame ~ /\.so[.0-9]*\)$/ && frame !~ /mca_osc_rdmax|mca_btl_strict/)
        }
        /WARNING: ThreadSanitizer: data race/ {
            split($0, part, "\n\n")
            if (is_hosts(actor(part[1])) || is_hosts(actor(part[2]))) next
            if (part[3] ~ /opal_free_list_grow/ || part[2] ~ /failed to restore the stack/) next
        }
        /(WARNING|ERROR|FATAL): ThreadSanitizer|CHECK failed/' "$@"
}
