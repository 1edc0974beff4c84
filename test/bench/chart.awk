# Draws the ratios of a run as bars on a logarithmic scale: awk -f chart.awk results.tsv >chart.svg

function x_of(ratio) {
    return LEFT + (RIGHT - LEFT) * log(ratio / LEAST) / log(MOST / LEAST)
}

function label(x, y, anchor, words) {
    gsub(/&/, "\\&amp;", words)
    gsub(/</, "\\&lt;", words)
    printf "<text x=\"%.1f\" y=\"%d\" text-anchor=\"%s\">%s</text>\n", x, y, anchor, words
}

function line(x, top, bottom, colour) {
    printf "<path d=\"M%.1f %dV%d\" stroke=\"%s\"/>\n", x, top, bottom, colour
}

function bar(row,    y, from, to) {
    y = TOP + (row - 1) * STEP
    from = x_of(ratio[row] < 1 ? ratio[row] : 1)
    to = x_of(ratio[row] < 1 ? 1 : ratio[row])
    printf "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"14\" fill=\"%s\"/>\n", from, y,
        to - from, ratio[row] < 1 ? "#d9822b" : "#2b6cb0"
    label(LEFT - 8, y + 11, "end", name[row])
    label(to + 6, y + 11, "start", sprintf("%.2f×", ratio[row]))
}

BEGIN {
    FS = "\t"
    LEFT = 470; RIGHT = 900; TOP = 40; STEP = 22; LEAST = 0.25; MOST = 32
}

# Rows that compare the library with itself at another size are left out.
$1 == "ratio" && $17 == "libpatterns" {
    group = $2
    gsub(/_/, " ", group)
    name[++rows] = group ": " $3
    ratio[rows] = $4
}

END {
    bottom = TOP + rows * STEP
    printf "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" " \
        "font-family=\"sans-serif\" font-size=\"12\">\n", RIGHT + 40, bottom + 26
    print "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>"
    label((RIGHT + 40) / 2, 20, "middle", "Operations a second: libpatterns divided by the alternative")
    for (tick = LEAST; tick <= MOST; tick *= 2) {
        line(x_of(tick), TOP - 6, bottom, tick == 1 ? "#444" : "#ddd")
        label(x_of(tick), bottom + 16, "middle", tick "×")
    }
    for (row = 1; row <= rows; row++)
        bar(row)
    print "</svg>"
}
