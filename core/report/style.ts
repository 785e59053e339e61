import { Html } from "./html";

export const style = new Html(`<style>
:root { color-scheme: light dark; --page: #f4f6f9; --panel: #fff; --ink: #17212f; --muted: #586577; --rule: #dbe1e9;
  --soft: #eef2f7; --accent: #2b5fd0; --ok: #14836b; --warning: #a85d00; --expired: #c22f3a }
@media (prefers-color-scheme: dark) { :root { --page: #0f141b; --panel: #18202b; --ink: #e4eaf2; --muted: #98a6b8;
  --rule: #2e3a4a; --soft: #222c3a; --accent: #7aa5ff; --ok: #45c4a5; --warning: #f0ad4e; --expired: #ff7b84 } }
* { box-sizing: border-box }
body { max-width: 72rem; margin: 0 auto; padding: 2rem 1rem; background: var(--page); color: var(--ink);
  font: 14px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 2rem; letter-spacing: -.02em }
h2 { margin: 0 0 .9rem; font-size: 1.15rem }
h3 { margin: 0; font-size: 1rem }
p { margin: .8rem 0 0 }
ul { margin: 0; padding: 0; list-style: none }
a { color: var(--accent); text-decoration: none }
code, time { font: .92em ui-monospace, monospace }
summary { cursor: pointer }
summary::marker { color: var(--muted) }
nav, dl, .endpoints, .ports { display: flex; flex-wrap: wrap; gap: .4rem 2rem }
nav { gap: .3rem 1.3rem }
dl { margin: .8rem 0 }
dt, th, .muted { color: var(--muted) }
dd { margin: 0; font-weight: 600 }
section { margin-top: 1.1rem; padding: 1.2rem 1.4rem; border: 1px solid var(--rule); border-radius: 12px;
  background: var(--panel) }
#warnings { border-color: var(--warning) }
.scroll { overflow-x: auto }
table { width: 100%; border-collapse: collapse; overflow-wrap: normal }
th { text-align: left; font-weight: 500 }
th, td { padding: .35rem 1rem .35rem 0; vertical-align: top }
td { border-top: 1px solid var(--rule) }
.chip { display: inline-block; margin-top: .2rem; padding: 0 .45rem; border-radius: 5px; background: var(--soft);
  font-size: .82em }
.tier { margin-top: .9rem; padding: .9rem 1rem; border-radius: 10px; background: var(--page) }
.tier details { margin-top: .7rem }
.ports { gap: .4rem; margin: .5rem 0 .8rem; font-size: .88em }
.ports li { padding: 0 .6rem; border: 1px solid var(--accent); border-radius: 1rem }
.ports .loopback { border: 1px dashed var(--muted); color: var(--muted) }
.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(13rem, 1fr)); gap: .6rem }
.card { padding: .55rem .8rem; border: 1px solid var(--rule); border-left: 4px solid var(--ok); border-radius: 8px;
  background: var(--panel) }
.card strong { display: block }
.card.controller { border-left-color: var(--accent) }
.card.pool { box-shadow: 3px 3px 0 -1px var(--panel), 3px 3px 0 0 var(--rule) }
.waves { margin: .5rem 0 0; padding-left: 2.2rem }
.waves > li { padding: .25rem 0 .25rem .2rem }
.waves > li::marker { color: var(--muted) }
.waves .cards { grid-template-columns: repeat(auto-fit, minmax(min(100%, 18rem), 1fr)); align-items: start;
  margin-top: .3rem }
.waves .card details { margin-top: .2rem }
.card.remove { border-left-color: var(--expired) }
.card.chart { border-left-color: var(--muted) }
.drained { color: var(--warning) }
pre { margin: .3rem 0; overflow-x: auto; font-size: .85em }
.tree { columns: 2 22rem; column-gap: 1.5rem }
.tree li .muted { margin-left: .3rem; font-size: .88em }
.branch { padding-bottom: 1rem; break-inside: avoid }
.branch > ul { margin-left: 1.1rem }
.branch > ul > li { position: relative; padding: .15rem 0 0 1.2rem; border-left: 1px solid var(--rule) }
.branch > ul > li:last-child { border-color: transparent }
.branch > ul > li::before { content: ""; position: absolute; top: 0; left: -1px; width: .9rem; height: .9rem;
  border: solid var(--rule); border-width: 0 0 1px 1px }
.names { display: flex; flex-wrap: wrap; gap: 0 1rem; padding: .3rem 0 }
.track { position: relative; display: block; height: .6rem; border-radius: .3rem; background: var(--soft) }
.bar { position: absolute; top: 0; bottom: 0; min-width: 3px; border-radius: .3rem; background: currentColor }
.bar.ok { color: var(--ok) }
.bar.warning, .warning .left { color: var(--warning) }
.bar.expired, .expired .left { color: var(--expired) }
.bar.planned { background: repeating-linear-gradient(135deg, currentColor 0 3px, transparent 3px 6px) }
.bar.today { top: -.3rem; bottom: -.3rem; min-width: 2px }
.timeline li { display: grid; grid-template-columns: 16rem 1fr 13rem; gap: 0 1rem; align-items: center; padding: .2rem 0 }
.ok .left { color: var(--muted) }
.axis { display: flex; justify-content: space-between; font-size: .8em }
@media (min-width: 100rem) { body { max-width: 124rem; padding: 2rem } main { display: flex; gap: 1.1rem }
  main > div { flex: 1; min-width: 0 } .timeline li { grid-template-columns: 13rem 1fr 12rem } }
@media (max-width: 56rem) { .timeline li { grid-template-columns: 1fr } .axis :nth-child(even) { display: none } }
@media print { body { background: none; print-color-adjust: exact } nav { display: none } section { break-inside: avoid } }
</style>`);
