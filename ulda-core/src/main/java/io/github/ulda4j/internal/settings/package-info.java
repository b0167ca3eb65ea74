/** What a host chose, and the rules by which its limits must agree. */
@NullMarked
package io.github.ulda4j.internal.settings;

import org.jspecify.annotations.NullMarked;
