/** Measures how a page looks. */

/** How much of an element's content lies outside it. */
export const overflowOf = (page, selector) =>
  page.$eval(selector, (box) => ({ x: box.scrollWidth - box.clientWidth, y: box.scrollHeight - box.clientHeight }));

/** Runs in the page. WCAG 2 asks for 4.5 to 1 of text, and 3 to 1 of the lines of controls and drawings. */
function measureContrast() {
  const channels = (colour) => colour.match(/[\d.]+/g).map(Number);
  const linear = (value) => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4;
  const luminance = (colour) =>
    [0.2126, 0.7152, 0.0722].reduce((sum, weight, i) => sum + weight * linear(channels(colour)[i] / 255), 0);
  function behind(element) {
    if (element.tagName === "text") return getComputedStyle(element.previousSibling).fill;
    const { backgroundColor } = getComputedStyle(element);
    return channels(backgroundColor)[3] === 0 ? behind(element.parentElement) : backgroundColor;
  }
  return [...document.querySelectorAll("body *:not(script, option, marker *)")].flatMap((element) => {
    const style = getComputedStyle(element), pairs = [];
    const hasText = [...element.childNodes].some(({ nodeType, data }) => nodeType === 3 && data.trim());
    if (hasText || element.matches("select, textarea, input")) {
      pairs.push([element.tagName === "text" ? style.fill : style.color, behind(element), 4.5]);
    }
    if (element.matches("input")) pairs.push([getComputedStyle(element, "::placeholder").color, behind(element), 4.5]);
    if (element.matches("button, select, input")) pairs.push([style.borderTopColor, behind(element.parentElement), 3]);
    if (element.matches("rect, path")) pairs.push([style.stroke, behind(element.parentElement), 3]);
    return pairs.map(([ink, paper, least]) => {
      const [dark, light] = [ink, paper].map(luminance).sort((a, b) => a - b);
      return { what: element.outerHTML.slice(0, 60), ink, paper, least, ratio: (light + 0.05) / (dark + 0.05) };
    });
  });
}

/** What is too faint on the page as it is, in either colour scheme. */
export async function contrastFaults(page) {
  const faults = [];
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    const measured = await page.evaluate(measureContrast);
    if (measured.length === 0) throw new Error("The page shows nothing");
    faults.push(...measured.filter(({ ratio, least }) => !(ratio >= least)));
  }
  return faults;
}
