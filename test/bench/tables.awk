# Puts the tables of both benchmarks into the performance page, each between its mark and <!-- end -->:
# awk -f tables.awk results.tsv costs.tsv performance.md

function pair(ours, theirs, format) {
    return sprintf(format " / " format, ours, theirs)
}

function missed() {
    return $9 == "MISSED" ? ", **missed**" : ""
}

function target(bound, limit) {
    return limit > 0 ? sprintf(limit < 1000 ? "%s %.3g%s" : "%s %d%s", bound, limit, missed()) : ""
}

BEGIN {
    FS = "\t"
    table["ratios"] = "| Group | Case | Ratio | Rounds | Target | Thousands a second | Server µs | p50 µs | p99 µs |\n" \
        "|---|---|---|---|---|---|---|---|---|\n"
    table["figures"] = "| Group | Figure | Value | Target |\n|---|---|---|---|\n"
    table["costs"] = "| Operation | Alone | 16 in flight | 256 in flight | Thousands alone | Thousands at 256 |\n" \
        "|---|---|---|---|---|---|\n"
}

FILENAME == ARGV[1] && $1 == "ratio" {
    table["ratios"] = table["ratios"] sprintf("| `%s` | %s | **%.2f** | %.2f–%.2f | %s | %s | %s | %s | %s |\n",
        $2, $3, $4, $10, $11, target("≥", $6), pair($18 / 1000, $13 / 1000, "%.0f"),
        pair($19, $14, "%.1f"), pair($20, $15, "%.0f"), pair($21, $16, "%.0f"))
}

FILENAME == ARGV[1] && $1 == "figure" {
    table["figures"] = table["figures"] sprintf("| `%s` | %s | " ($4 < 100 ? "%.1f" : "%.0f") " %s | %s |\n",
        $2, $3, $4, $5, target("≤", $8))
}

# A row of costs comes as three lines, the last for 256 in flight.
FILENAME == ARGV[2] && FNR > 1 {
    ratio[$4] = sprintf($7 < 10 ? "**%.2f**" : "**%.0f**", $7) ($8 > 0 ? " (" target("≥", $8) ")" : "")
    thousands[$4] = pair($6 / 1000, $5 / 1000, "%.1f")
    if ($4 == 256)
        table["costs"] = table["costs"] sprintf("| %s | %s | %s | %s | %s | %s |\n",
            $3, ratio[1], ratio[16], ratio[256], thousands[1], thousands[256])
}

FILENAME != ARGV[3] { next }
/^<!-- end -->$/ { inside = 0 }
!inside { print }
/^<!-- (ratios|figures|costs) -->$/ {
    split($0, words, " ")
    printf "\n%s\n", table[words[2]]
    delete table[words[2]]
    inside = 1
}

END {
    for (name in table) {
        print ARGV[3] " has no line <!-- " name " -->" | "cat 1>&2"
        exit 1
    }
}
