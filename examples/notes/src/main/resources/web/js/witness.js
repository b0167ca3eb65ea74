// Witness chains in Compact V1, mode S. A link of the chain is {age, secrets}: five secrets, of
// which the witness shows the first, the hash of the second, the double hash of the third and so on.
import { bytesToHex, concatBytes, equalBytes, hexToBytes, randomBytes, sha256 } from '../lib/libraries.js';

const BLOCK = 32;
const BLOCKS = 5;
export const SECRETS_LENGTH = BLOCK * BLOCKS;

export const firstLink = () => ({ age: 0, secrets: randomBytes(SECRETS_LENGTH) });

export const nextLink = ({ age, secrets }) => ({
  age: age + 1,
  secrets: concatBytes(secrets.subarray(BLOCK), randomBytes(BLOCK)),
});

export function witnessOf({ age, secrets }) {
  const header = age === 0 ? '003000' : `00710${age.toString(16).padStart(8, '0')}0`;
  return concatBytes(hexToBytes(header), ...blocksOf(secrets).map(hash));
}

export function ageOf(witness) {
  const header = bytesToHex(witness.subarray(0, -SECRETS_LENGTH));
  return header.length === 6 ? 0 : parseInt(header.slice(5, 13), 16);
}

/**
 * Tells whether `next` is `previous` or can come after it. Five or more steps apart, two witnesses
 * share no secret, and only their ages can be compared.
 */
export function follows(previous, next) {
  const gap = ageOf(next) - ageOf(previous);
  const revealed = blocksOf(next);
  return gap >= 0 && blocksOf(previous).slice(gap).every((block, i) => equalBytes(block, hash(revealed[i], gap)));
}

function blocksOf(bytes) {
  const row = bytes.subarray(-SECRETS_LENGTH);
  return Array.from({ length: BLOCKS }, (_, i) => row.subarray(i * BLOCK, (i + 1) * BLOCK));
}

const hash = (block, times) => (times === 0 ? block : hash(sha256(block), times - 1));
