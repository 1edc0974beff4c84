# Puts a run's tables into the performance page, between its marks:
# awk -f tables.awk results.tsv performance.md

function pair(ours, theirs, format) {
    return sprintf(format " / " format, ours, theirs)
}

function target(bound, limit) {
    return limit > 0 ? sprintf(limit < 1000 ? "%s %.3g%s" : "%s %d%s", bound, limit, $9 == "MISSED" ? ", **missed**" : "") : ""
}

BEGIN {
    FS = "\t"
    table["ratios"] = "| Group | Case | Ratio | Rounds | Target | Thousands a second | Server µs | p50 µs | p99 µs |\n" \
        "|---|---|---|---|---|---|---|---|---|\n"
    table["figures"] = "| Group | Figure | Value | Target |\n|---|---|---|---|\n"
}

NR == FNR && $1 == "ratio" {
    table["ratios"] = table["ratios"] sprintf("| `%s` | %s | **%.2f** | %.2f–%.2f | %s | %s | %s | %s | %s |\n",
        $2, $3, $4, $10, $11, target("≥", $6), pair($18 / 1000, $13 / 1000, "%.0f"),
        pair($19, $14, "%.1f"), pair($20, $15, "%.0f"), pair($21, $16, "%.0f"))
}

NR == FNR && $1 == "figure" {
    table["figures"] = table["figures"] sprintf("| `%s` | %s | " ($4 < 100 ? "%.1f" : "%.0f") " %s | %s |\n",
        $2, $3, $4, $5, target("≤", $8))
}

NR == FNR { next }
/^<!-- end -->$/ { inside = 0 }
!inside { print }
/^<!-- (ratios|figures) -->$/ {
    split($0, words, " ")
    printf "\n%s\n", table[words[2]]
    inside = 1
}
