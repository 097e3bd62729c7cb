# Expands the sets in the rows of a job list. `@NAME = A | B` defines one, and a row that names
# sets stands for every combination of their members. Options may come before RANKS, so that a set
# of configurations can bring its own; they are moved behind it.
function expand(row,    name, before, after, count, i, members) {
    if (!match(row, /@[a-z_]+/)) return emit(row)
    name = substr(row, RSTART, RLENGTH)
    before = substr(row, 1, RSTART - 1)
    after = substr(row, RSTART + RLENGTH)
    if (!(name in sets)) {
        print "no set named " name >"/dev/stderr"
        exit 2
    }
    count = split(sets[name], members, "|")
    for (i = 1; i <= count; i++) expand(before members[i] after)
}

function emit(row,    count, words, ranks, i, line) {
    count = split(row, words, " ")
    for (ranks = 2; words[ranks] ~ /^-/;)
        ranks += words[ranks] == "--mca" ? 3 : words[ranks] == "--stock" ? 1 : 2
    line = words[1] " " words[ranks]
    for (i = 2; i <= count; i++)
        if (i != ranks) line = line " " words[i]
    print line
}

$2 == "=" {
    sets[$1] = substr($0, index($0, "=") + 1)
    next
}

{ expand($0) }
