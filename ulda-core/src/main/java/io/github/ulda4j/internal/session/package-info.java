/** A connection as the pipeline sees it: its lifetime, its input and its output. */
@NullMarked
package io.github.ulda4j.internal.session;

import org.jspecify.annotations.NullMarked;
