const QUANTITY = /^\+?(\d{1,30}(?:\.\d{0,30})?|\.\d{1,30})(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d{1,2}))?$/;
const EXPONENTS: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
/** Kubernetes caps a quantity at an int64. */
const MAX_THOUSANDTHS = 2 ** 63 * 1000;

/** A Kubernetes quantity, such as `500m` or `16Gi`, in thousandths. */
export function parseThousandths(quantity: string): number | undefined {
  const parts = QUANTITY.exec(quantity);
  if (!parts) return undefined;
  const [, digits, binary, decimal = '', exponent = 0] = parts;
  // Shifting the point in the text is exact; 1.1 * 1000 is not.
  const shifted = Number(`${digits}e${(EXPONENTS[decimal] ?? Number(exponent)) + 3}`);
  return Math.min(Math.ceil(binary ? shifted * 1024 ** ('KMGTPE'.indexOf(binary) + 1) : shifted), MAX_THOUSANDTHS);
}
