export function largestFactor(n, { budgetMs = Infinity } = {}) {
  const startedAtMs = performance.now();
  let factor = 1;
  for (let each = 2; each < n && performance.now() - startedAtMs < budgetMs; each++) {
    if (n % each === 0) factor = each;
  }
  return { factor, elapsedMs: performance.now() - startedAtMs };
}
