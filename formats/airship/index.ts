import type { Problem } from "../../core/problems";
import { isMap, refuse, within, type Located } from "../data";
import type { Source, Translation } from "../source";
import { collectDocuments, type AirshipInput } from "./collect";
import { schemas, titleOf, type AirshipDocument } from "./document";
import { arrangeLayers } from "./layers";
import { networkArguments, warnOfHttpsProxy } from "./network";
import { Renderer } from "./render";
import { adviseOnSite, siteArguments, type SiteFacts } from "./site";

export type { AirshipInput };

export interface RenderedSite extends SiteFacts {
    /** The data of the KubernetesNetwork, as Deckhand renders it. */
    network?: Located;
}

export function renderSite(inputs: AirshipInput[], site: string | undefined, warnings: Problem[]): RenderedSite {
    const layers = arrangeLayers(collectDocuments(inputs, site, warnings));
    const renderer = new Renderer(layers, warnings);
    const documentsOf = (schema: string) =>
        [...layers.concrete.values()].filter((document) => document.schema === schema);
    const single = ([first, second]: AirshipDocument[]) => {
        if (first && second) {
            refuse(
                second.source.place(),
                `${titleOf(second)} clashes with ${titleOf(first)} at ${first.source.place()}. A cluster has only one.`,
            );
        }
        return first;
    };
    const render = (document: AirshipDocument | undefined) => document && renderer.render(document);

    const network = render(single(documentsOf(schemas.network)));
    const books = documentsOf(schemas.addresses);
    const addresses = render(books.find(({ name }) => name === "common-addresses") ?? single(books));
    const genesis = addresses && within(addresses, "genesis");
    return {
        network,
        addresses,
        documentsOf,
        definition: single(documentsOf(schemas.site).filter(({ name }) => site === undefined || name === site)),
        // Promenade's own examples have no address book, and write these out.
        genesis: isMap(genesis?.value) ? genesis : single(documentsOf(schemas.genesis))?.data,
    };
}

/** The arguments that a pool of Airship documents gives. */
export function airshipSource(inputs: AirshipInput[], siteName: string | undefined): Source {
    const warnings: Problem[] = [];
    const site = renderSite(inputs, siteName, warnings);
    const paths = inputs.map(({ path }) => path).join(", ");
    if (site.addresses) warnOfHttpsProxy(site.addresses, warnings);
    let args: Translation;
    if (site.network) args = networkArguments(site.network, "network", warnings);
    else if (site.addresses) {
        warnings.push({
            path: paths,
            message: `There is no ${schemas.network} document, so the address book's values are taken as they stand.`,
        });
        args = networkArguments(site.addresses, "addresses", warnings);
    } else
        refuse(
            paths,
            `There is no concrete ${schemas.network} document. Give its file or repository as another input.`,
        );
    return { args, warnings, advise: adviseOnSite, complete: (...context) => siteArguments(site, ...context) };
}
