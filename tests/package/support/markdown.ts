// The manual as data, so that tests run what it prints.
import { readFileSync } from "node:fs";
import path from "node:path";
import { marked } from "marked";
import { repository } from "../../support/engine";

/** A page's code blocks, each with the heading above it, its links, and the anchors of its headings. */
export function readPage(page) {
    const found = { blocks: [], links: [], anchors: [] };
    let heading = "";
    marked.walkTokens(marked.lexer(readFileSync(path.join(repository, page), "utf8")), (token) => {
        if (token.type === "heading") {
            heading = token.text;
            const anchor = heading.toLowerCase().replace(/[^\p{L}\p{N}_ -]/gu, "");
            found.anchors.push(anchor.replaceAll(" ", "-"));
        }
        if (token.type === "code") found.blocks.push({ page, heading, language: token.lang ?? "", text: token.text });
        if (token.type === "link" || token.type === "image") found.links.push(token.href);
    });
    return found;
}

/** The text of a section's blocks in one language. */
export function codeUnder(page, heading, language = "sh") {
    const blocks = readPage(page).blocks.filter((block) => block.heading === heading && block.language === language);
    if (blocks.length === 0) throw new Error(`${page} has no ${language} block under "${heading}".`);
    return blocks.map(({ text }) => `${text}\n`).join("");
}
