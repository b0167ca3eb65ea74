/** Time, threads and logging: the serialised section, and what lies outside it. */
@NullMarked
package io.github.ulda4j.internal.runtime;

import org.jspecify.annotations.NullMarked;
