package io.github.ulda4j;

/**
 * The state of one shared budget.
 *
 * @param used how much is reserved now
 * @param limit how much may be
 */
public record Usage(long used, long limit) {}
