/**
 * The way of a command: admission, its resources' queues, stored witnesses, verification, commit,
 * publication, reply, release. Start at {@link io.github.ulda4j.internal.pipeline.Operation}.
 */
@NullMarked
package io.github.ulda4j.internal.pipeline;

import org.jspecify.annotations.NullMarked;
