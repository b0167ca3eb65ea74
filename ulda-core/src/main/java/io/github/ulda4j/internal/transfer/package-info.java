/**
 * Large transfers: uploads, reads in fragments, and the spool that both go through. Start at {@link
 * io.github.ulda4j.internal.transfer.Transfers}.
 */
@NullMarked
package io.github.ulda4j.internal.transfer;

import org.jspecify.annotations.NullMarked;
