/** bpmn-js makes its mark, buttons and breadcrumbs from HTML, which the page's policy refuses unless it is vetted. */

const TAG = /<\/?(?:a|button|div|li|path|span|svg|ul)((?:\s+[\w-]+="[^"]*")*)\s*\/?>/g;
const ATTRIBUTE =
  /\s+(?:(?:class|d|data-overlay-id|fill|fill-rule|height|rel|target|title|type|viewBox|width|xmlns)="[^"]*"|href="(?:#[^"]*|https?:\/\/bpmn\.io)")/g;

const isInert = (html: string) =>
  !html
    .replace(TAG, (tag, attributes: string) => (attributes.replace(ATTRIBUTE, "") ? tag : ""))
    .includes("<");

interface TrustedTypes {
  createPolicy(name: string, rules: { createHTML: (html: string) => string | null }): unknown;
}

/** Lets through only those few elements and attributes, none of which can run or load anything. */
export function admitInertMarkup() {
  (window as { trustedTypes?: TrustedTypes }).trustedTypes?.createPolicy("default", {
    createHTML: (html) => (isInert(html) ? html : null),
  });
}
