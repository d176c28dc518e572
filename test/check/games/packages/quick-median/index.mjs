export function median(values, rank = values.length >> 1) {
  const pivot = values[Math.floor(Math.random() * values.length)];
  const [below, above] = [values.filter((each) => each < pivot), values.filter((each) => each > pivot)];
  const notAbove = values.length - above.length;
  if (rank < below.length) return median(below, rank);
  return rank < notAbove ? pivot : median(above, rank - notAbove);
}
