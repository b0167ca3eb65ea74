/** The sockets that the driver lacks. It loads their factories by name. */
@NullMarked
package io.github.ulda4j.postgres.internal.socket;

import org.jspecify.annotations.NullMarked;
