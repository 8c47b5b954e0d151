#pragma once

namespace tool::report {

inline constexpr const char* style_sheet = R"css(
:root { --ink: #1b2430; --muted: #5b6675; --rule: #e4e8ed; --blue: #0072b2; --accent: #d55e00;
        background: #f4f6f8; color: var(--ink); print-color-adjust: exact; -webkit-print-color-adjust: exact;
        font: 15px/1.5 system-ui, "Segoe UI", Roboto, Helvetica, Arial, sans-serif; }
body { max-width: 920px; margin: 0 auto; padding: 40px 20px; }
h1 { margin: 0; font-size: 28px; line-height: 1.25; letter-spacing: -.02em; }
h2 { margin: 0; font-size: 18px; letter-spacing: -.01em; break-after: avoid; }
p { margin: 4px 0 20px; color: var(--muted); break-after: avoid; }
h1, h2, p, dl, .notes, .reason, .axis-name { overflow-wrap: anywhere; }
bdi { display: block; max-width: 15em; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
section, dl div { background: #fff; border: 1px solid var(--rule); border-radius: 10px; break-inside: avoid; }
section { margin-top: 16px; padding: 24px 28px; }
section > p { font-size: 14px; }
.scrolling { overflow-x: auto; }

dl { display: flex; flex-wrap: wrap; gap: 12px; margin: 16px 0 0; }
dl div { flex: 1 1 auto; min-width: 80px; padding: 14px 20px; }
dt { color: var(--muted); font-size: 13px; }
dd { margin: 0; font-size: 21px; font-weight: 600; letter-spacing: -.01em; }
.notes { margin: -8px 0 0; padding-left: 20px; font-size: 14px; }
.notes li + li { margin-top: 4px; }
.notes ::marker { color: var(--accent); }

table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
th { font-weight: 400; text-align: left; }
thead th { color: var(--muted); font-size: 13px; vertical-align: bottom; }
td { text-align: right; white-space: nowrap; }
tr { break-inside: avoid; }
.plain { width: 100%; }
.plain tr > * { padding: 6px 0; border-bottom: 1px solid var(--rule); }
.plain tr > * + * { padding-left: 20px; }
.plain th + th bdi { margin-left: auto; text-align: right; }

.ranking { width: 100%; }
.ranking tr > * { height: 34px; padding: 0 8px; }
.ranking thead th { border-bottom: 1px solid var(--rule); vertical-align: middle; }
.ranking tbody th { width: 30%; line-height: 1.25; overflow-wrap: anywhere; }
.ranking small { display: block; font-size: 11px; }
.ranking .score { text-align: center; }
.ranking .track { position: relative; width: 55%; }
.track svg { position: absolute; top: 0; left: 16px; width: calc(100% - 32px); height: 100%; }
tr.best { background: #fef6ee; }
tr.best > * { font-weight: 600; }
tr.dropped, tr.failed, td.deviation { color: var(--muted); }
.ranking .deviation { padding-left: 0; font-size: 12px; font-weight: 400; text-align: left; }
.ranking .reason { padding: 4px 16px; font-size: 13px; text-align: left; white-space: normal; }
.reason b { color: #a04405; }

.confusion { margin: 0 auto; }
.confusion th { padding: 4px 10px; color: var(--ink); font-size: 13px; text-align: center; }
.confusion thead bdi { max-width: 11em; margin: 0 auto; }
.confusion tbody th { text-align: right; }
.confusion tbody bdi { margin-left: auto; }
.confusion td { width: 84px; height: 42px; padding: 0 4px; border: 2px solid #fff; text-align: center; }
.confusion .none { background: #f8f9fb; color: #aab2bd; }
.confusion .rate, .confusion .corner, .precision th { color: var(--muted); font-size: 12px; white-space: nowrap; }
.confusion .corner { text-align: right; }
.upright bdi, .dense .precision span { max-height: 11em; margin: 0 auto; writing-mode: vertical-lr; }
.dense, .dense tr th, .dense .rate, .dense .corner { font-size: 10px; line-height: 1.2; }
.dense td { width: 36px; height: 23px; padding: 0 1px; border-width: 1px; }
.dense thead th { padding: 4px 1px; }
.dense tbody th { padding: 0 6px 0 0; }
.dense tbody bdi { max-width: 11em; }
.dense .precision span { padding-top: 4px; }

svg { overflow: visible; }
.plot { padding: 10px 20px 0 0; }
.plot > svg { display: block; width: 100%; margin-bottom: 30px; }
.axis-name { color: var(--muted); font-size: 13px; }
.plot .axis-name { text-align: center; }
text { fill: var(--muted); font-size: 12px; text-anchor: middle; dominant-baseline: central; pointer-events: none; }
text.start { text-anchor: start; }
text.end { text-anchor: end; }
text.best { font-weight: 700; }
text.label { fill: var(--ink); font-weight: 700; stroke: #fff; stroke-width: 4; stroke-linejoin: round;
             paint-order: stroke; }
polyline, .border { fill: none; stroke-linejoin: round; vector-effect: non-scaling-stroke; }
svg svg path, .grid, .axis { shape-rendering: crispEdges; }
.grid { stroke: var(--rule); }
.axis { stroke: #aab2bd; }
.guide { stroke: #8d97a4; stroke-dasharray: 4 4; }
.trend { stroke: var(--blue); stroke-width: 2; }
.spread { stroke: #a9cde8; stroke-width: 5; stroke-linecap: round; }
.best .spread { stroke: #f7c08c; }
.dropped .spread { stroke: #d8dde4; }
circle.finished { fill: var(--blue); }
circle.best { fill: var(--accent); stroke: #fff; stroke-width: 1.5; }
circle.dropped { fill: #fff; stroke: var(--muted); stroke-width: 1.5; }
.cell { stroke: #fff; stroke-width: 2; }
.chosen { stroke: #e69f00; stroke-width: 4; stroke-linejoin: round; }
.region { fill-opacity: .16; }
.border { stroke: #fff; }
.points { fill-opacity: .88; stroke: #fff; stroke-width: .6; pointer-events: none; }

.legend { display: flex; flex-wrap: wrap; gap: 8px 20px; margin: 14px 0 0; padding: 0; font-size: 13px; }
.legend li { display: flex; align-items: center; gap: 8px; min-width: 0; }
.legend svg { flex: none; width: 24px; height: 14px; }
.legend b { font-weight: 600; font-variant-numeric: tabular-nums; }
.areas { display: grid; grid-template-columns: repeat(auto-fill, minmax(170px, 1fr)); gap: 6px 32px; }
.roc { display: grid; grid-template-columns: minmax(0, 1fr); gap: 16px 40px; }

@media print, (min-width: 641px) {
  .beside { grid-template-columns: minmax(0, 470px) minmax(190px, 280px); }
}
@media screen {
  .scrolling:has(.plain) { max-height: 640px; }
  .plain thead th { position: sticky; top: 0; background: #fff; }
}
@media screen and (max-width: 640px) {
  body { padding: 20px 10px; }
  h1 { font-size: 22px; }
  section { padding: 16px 14px; }
  .roc .plot > svg, svg:has(.points) { max-height: 85vw; }
  .ranking, .confusion:not(.dense) { font-size: 12px; }
  .ranking tr > * { padding: 0 4px; }
  .ranking tbody th { width: 40%; }
  .ranking .deviation, .track text:nth-child(even), .names { display: none; }
  .track text { font-size: 10px; }
  .confusion tr th bdi { max-width: 6em; }
  .confusion:not(.dense) th { padding: 4px; }
}
@media print {
  :root { background: none; }
  body { padding: 0; zoom: .8; }
  .scrolling { overflow: visible; }
  .plot { min-width: 0 !important; }
  .plain tr > * + * { padding-left: 8px; }
  .plain bdi { white-space: normal; overflow-wrap: anywhere; }
  section:has(.plain) { break-inside: auto; }
}
)css";

}  // namespace tool::report
