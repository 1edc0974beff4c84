# Draws the ratios of both benchmarks as bars on a logarithmic scale:
# awk -f chart.awk results.tsv costs.tsv >chart.svg

# A ratio beyond the scale gets a bar to its edge.
function x_of(ratio) {
    ratio = ratio < LEAST ? LEAST : ratio > MOST ? MOST : ratio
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

function bar(y, words, ratio,    from, to) {
    from = x_of(ratio < 1 ? ratio : 1)
    to = x_of(ratio < 1 ? 1 : ratio)
    printf "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"14\" fill=\"%s\"/>\n", from, y,
        to - from, ratio < 1 ? "#d9822b" : "#2b6cb0"
    label(LEFT - 8, y + 11, "end", words)
    label(to + 6, y + 11, "start", sprintf("%.2f×", ratio))
}

function add_bar(panel, words, ratio) {
    name[panel, ++bars[panel]] = words
    value[panel, bars[panel]] = ratio + 0
}

function height_of(panel) {
    return HEADING + bars[panel] * STEP + FOOTING
}

function draw(panel, y,    top, bottom, tick, i) {
    top = y + HEADING
    bottom = top + bars[panel] * STEP
    label(WIDTH / 2, y + 20, "middle", title[panel])
    for (tick = LEAST; tick <= MOST; tick *= 2) {
        line(x_of(tick), top - 6, bottom, tick == 1 ? "#444" : "#ddd")
        label(x_of(tick), bottom + 16, "middle", tick "×")
    }
    for (i = 1; i <= bars[panel]; i++)
        bar(top + (i - 1) * STEP, name[panel, i], value[panel, i])
}

BEGIN {
    FS = "\t"
    LEFT = 470; RIGHT = 900; WIDTH = 960; HEADING = 40; FOOTING = 36; STEP = 20; LEAST = 0.25; MOST = 32
    ALONE = 1; LOADED = 2; TIMED = 3
    title[ALONE] = "Server instructions, one call at a time: hand-written divided by libpatterns"
    title[LOADED] = "Server instructions, 256 calls in flight: hand-written divided by libpatterns"
    title[TIMED] = "Operations a second: libpatterns divided by the alternative"
}

# Rows that compare the library with itself at another size are left out.
FILENAME == ARGV[1] && $1 == "ratio" && $17 == "libpatterns" {
    group = $2
    gsub(/_/, " ", group)
    add_bar(TIMED, group ": " $3, $4)
}

# Of the costs, only those with a floor are drawn.
FILENAME == ARGV[2] && FNR > 1 && $8 > 0 {
    add_bar($4 == 1 ? ALONE : LOADED, $3, $7)
}

END {
    for (panel = ALONE; panel <= TIMED; panel++) {
        top_of[panel] = height + 0
        height += height_of(panel)
    }
    printf "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" " \
        "font-family=\"sans-serif\" font-size=\"12\">\n", WIDTH, height
    print "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>"
    for (panel = ALONE; panel <= TIMED; panel++)
        draw(panel, top_of[panel])
    print "</svg>"
}
