/**
 * One whole server, apart from its transport. Start at {@link
 * io.github.ulda4j.internal.router.Router}.
 */
@NullMarked
package io.github.ulda4j.internal.router;

import org.jspecify.annotations.NullMarked;
