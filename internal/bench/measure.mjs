export const percentile = (samples, p) => samples.toSorted((a, b) => a - b)[Math.floor(samples.length * p / 100)];

// medians takes turns between the contenders. The first round only warms them up.
export async function medians(rounds, contenders) {
  const samples = contenders.map(() => []);
  for (let round = 0; round <= rounds; round++) for (const [i, contender] of contenders.entries()) samples[i].push(await contender());
  return samples.map(taken => percentile(taken.slice(1), 50));
}
