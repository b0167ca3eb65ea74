package io.github.ulda4j.internal.storage;

import java.util.function.Consumer;

/**
 * What one command needs from storage. Its two steps run in the section.
 *
 * @param records how many records it touches
 * @param bytes how many bytes it writes or may read
 */
record Job<Q, A>(
    Q request, int records, long bytes, Consumer<A> onAnswer, Consumer<Throwable> onFailure) {}
