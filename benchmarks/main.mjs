// Runs the named scenarios or suites, and prints the median of each figure over fresh processes.
import { cleanUp } from './processes.mjs';
import { suites } from './scenarios.mjs';

const scenarios = Object.assign({}, ...Object.values(suites));
const rounds = Number(process.env.ROUNDS ?? 3);
const asked = process.argv.length > 2 ? process.argv.slice(2) : [Object.keys(scenarios)[0]];
const names = asked.flatMap((name) => (Object.hasOwn(suites, name) ? Object.keys(suites[name]) : [name]));

if (!names.every((name) => Object.hasOwn(scenarios, name)) || !(rounds >= 1)) {
  console.log('usage: [ROUNDS=3] [WARMUP=seconds] [MEASURE=seconds] [PG_BIN=dir] [AGAINST=jar] benchmarks/run [SUITE or SCENARIO]...');
  for (const [suite, members] of Object.entries(suites)) console.log(`  ${suite}: ${Object.keys(members).join(' ')}`);
  process.exit(asked.includes('--help') ? 0 : 2);
}

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

for (const name of names) {
  const results = [];
  while (results.length < rounds) {
    results.push(await scenarios[name]());
    cleanUp();
  }
  const figures = Object.keys(results[0]).map((figure) => {
    const value = median(results.map((result) => result[figure]));
    return `${figure} ${value.toLocaleString('en', { maximumSignificantDigits: 3 })}`;
  });
  console.log(`${name}: ${figures.join(' | ')}`);
}
