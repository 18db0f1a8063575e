// With no date in it, the same text gives the same bytes.
#set document(date: none)
#set page(margin: (x: 2.3cm, y: 2.1cm), numbering: "1")
#set text(size: 10.5pt)
#set table(stroke: (_, y) => (bottom: if y == 0 { 0.6pt } else { 0.2pt + gray }), inset: 5pt)
#show table: set text(size: 9.5pt)
#show table: set align(left)
#show figure.caption: set text(size: 9pt)
#show heading: set block(above: 1.4em, below: 0.8em)
#show heading.where(level: 1): set text(size: 19pt)
#show link: set text(fill: rgb("#0072b2"))
#show raw.where(block: true): it => block(
  fill: luma(244), inset: 7pt, radius: 2pt, width: 100%, breakable: false, it,
)

