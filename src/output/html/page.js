// What a page does beyond showing its figures: it tells their age, fetches newer ones, finds a node
// and reads out a chart. It writes only text, and runs by its digest in the page's policy.
"use strict";

const STALE_MINUTES = 10;
const RENEW_MS = 60000;
const MOST_FOUND = 8;

/**
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {HTMLElement[]}
 */
function all(selector, within = document)
{
    return Array.from(within.querySelectorAll(selector));
}

/** @param {number} minutes */
function ageInWords(minutes)
{
    if (minutes < 120)
        return `${minutes} min`;
    return minutes < 2880 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / 1440)} days`;
}

function showAge()
{
    const [time] = all("#age time");
    const [stale] = all("#stale");
    if (!time)
        return;

    const then = new Date(String(time.getAttribute("datetime")));
    const minutes = Math.floor((Date.now() - then.getTime()) / 60000);
    const clock = then.toLocaleString(
        [], minutes < 720 ? {timeStyle : "short"} : {dateStyle : "medium", timeStyle : "short"});
    time.textContent =
        `${clock} your time, ${minutes < 1 ? "just now" : `${ageInWords(minutes)} ago`}`;

    stale.hidden = minutes < STALE_MINUTES;
    const warning = `Out of date: these figures are ${ageInWords(minutes)} old.`;
    if (!stale.hidden && stale.textContent !== warning)
        stale.textContent = warning;
}

function findNodes()
{
    const input = document.querySelector("input");
    if (!input)
        return;
    all("label")[0].hidden = false;

    const wanted = input.value.trim().toLowerCase();
    /** @type {string[]} */
    const found = [];
    for (const names of wanted ? all(".names") : []) {
        const type = names.closest(".card")?.querySelector("h3")?.textContent;
        const state = names.closest(".like")?.querySelector(".state")?.textContent;

        for (const name of String(names.textContent).split(" "))
            if (name.toLowerCase() === wanted)
                found.unshift(`${name}, ${type}: ${state}`);
            else if (name.toLowerCase().includes(wanted))
                found.push(`${name}, ${type}: ${state}`);
    }

    if (found.length > MOST_FOUND)
        found.splice(MOST_FOUND, Infinity, `and ${found.length - MOST_FOUND} more`);
    all("#found")[0].textContent = found.join("\n") || (wanted && "No node has that name.");
}

/**
 * Reads out a row of the chart's own table.
 * @param {HTMLElement} figure
 * @param {(step: number, count: number) => number} move
 */
function moveCursor(figure, move)
{
    const rows = all("tbody tr", figure);
    const moved = move(Number(figure.dataset.step ?? rows.length), rows.length);
    const step = Math.min(rows.length - 1, Math.max(0, moved));
    const headings = all("th", figure).map(heading => heading.textContent);
    const [time, ...values] = all("td", rows[step]).map(cell => cell.textContent?.trim());

    figure.dataset.step = String(step);
    figure.style.setProperty("--cursor", `${100 * (step + 0.5) / rows.length}%`);
    figure.style.setProperty("--cursor-width", "1px");
    all("output", figure)[0].textContent =
        `${time}: ${values.map((value, i) => `${headings[i + 1]} ${value}`).join(", ")}`;
}

/** @param {Event} event */
function followReader(event)
{
    const plot = event.target instanceof Element && event.target.closest(".plot");
    const figure = plot && plot.closest("figure");
    if (!figure)
        return;

    if (event instanceof PointerEvent) {
        const box = plot.getBoundingClientRect();
        moveCursor(figure, (_, count) => Math.floor(count * (event.clientX - box.x) / box.width));
        return;
    }

    /** @type {Record<string, number>} */
    const steps = {ArrowLeft : -1, ArrowRight : 1, Home : -Infinity, End : Infinity};
    if (event instanceof KeyboardEvent && event.key in steps && !event.altKey) {
        event.preventDefault();
        moveCursor(figure, step => step + steps[event.key]);
    }
}

/**
 * Keeps what the reader has opened, typed, scrolled to and focused.
 * @param {HTMLElement} fresh
 */
function show(fresh)
{
    const [old] = all("main");
    const focused = document.activeElement?.id;
    const typed = old.querySelector("input")?.value;
    const opened = all("details[open] > summary").map(summary => summary.id);
    const top = scrollY;

    for (const summary of all("summary", fresh))
        summary.parentElement?.toggleAttribute("open", opened.includes(summary.id));
    for (const input of Array.from(fresh.querySelectorAll("input")))
        input.value = typed ?? "";
    old.replaceWith(fresh);

    showAge();
    findNodes();
    if (focused)
        document.getElementById(focused)?.focus({preventScroll : true});
    scrollTo(scrollX, top);
}

// Unlike a reload, this leaves the figures up while the server is away or answers with another
// page.
async function renew()
{
    showAge();
    if (document.hidden || !all("main[data-renews]").length)
        return;
    if (location.protocol === "file:")
        return location.reload();

    const giveUp = new AbortController();
    setTimeout(() => giveUp.abort(), RENEW_MS);
    const text = await fetch(location.href, {cache : "no-store", signal : giveUp.signal})
                     .then(reply => reply.text())
                     .catch(() => "");
    const [fresh] = all("main[data-renews]", new DOMParser().parseFromString(text, "text/html"));
    if (fresh && text.includes("</html>") && fresh.dataset.renews !== all("main")[0].dataset.renews)
        show(fresh);
}

showAge();
findNodes();
setInterval(renew, RENEW_MS);
document.addEventListener("visibilitychange", renew);
document.addEventListener("input", findNodes);
for (const kind of ["pointermove", "pointerdown", "keydown"])
    document.addEventListener(kind, followReader);
