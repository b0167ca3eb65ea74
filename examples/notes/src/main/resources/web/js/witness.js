// Witness chains in Compact V1, mode S. A link of the chain is {age, secrets}: five secrets, of
// which the witness shows the first, the hash of the second, the double hash of the third and so on.
import { concat, equal, fromHex, random, toHex } from './bytes.js';

const BLOCK = 32;
const BLOCKS = 5;
export const SECRETS_LENGTH = BLOCK * BLOCKS;

export const firstLink = () => ({ age: 0, secrets: random(SECRETS_LENGTH) });

export const nextLink = ({ age, secrets }) => ({
  age: age + 1,
  secrets: concat([secrets.subarray(BLOCK), random(BLOCK)]),
});

export async function witnessOf({ age, secrets }) {
  const header = age === 0 ? '003000' : `00710${age.toString(16).padStart(8, '0')}0`;
  const blocks = await Promise.all(blocksOf(secrets).map((secret, i) => hash(secret, i)));
  return concat([fromHex(header), ...blocks]);
}

export function ageOf(witness) {
  const header = toHex(witness.subarray(0, -SECRETS_LENGTH));
  return header.length === 6 ? 0 : parseInt(header.slice(5, 13), 16);
}

/**
 * Tells whether `next` is `previous` or can come after it. Five or more steps apart, two witnesses
 * share no secret, and only their ages can be compared.
 */
export async function follows(previous, next) {
  const gap = ageOf(next) - ageOf(previous);
  if (gap < 0) return false;
  const promised = blocksOf(previous).slice(gap);
  const revealed = blocksOf(next);
  const hashes = await Promise.all(promised.map((_, i) => hash(revealed[i], gap)));
  return promised.every((block, i) => equal(block, hashes[i]));
}

function blocksOf(bytes) {
  const row = bytes.subarray(-SECRETS_LENGTH);
  return Array.from({ length: BLOCKS }, (_, i) => row.subarray(i * BLOCK, (i + 1) * BLOCK));
}

async function hash(block, times) {
  if (times === 0) return block;
  return hash(new Uint8Array(await crypto.subtle.digest('SHA-256', block)), times - 1);
}
