/** Usage, listings, assignments, exports and imports. */
@NullMarked
package io.github.ulda4j.postgres.internal.admin;

import org.jspecify.annotations.NullMarked;
