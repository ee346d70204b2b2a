#' @importFrom reticulate py_call py_get_attr py_is_null_xptr py_to_r
NULL

#' @importFrom reticulate %as%
#' @export
reticulate::`%as%`

#' @importFrom reticulate np_array
#' @export
reticulate::np_array

#' @importFrom reticulate array_reshape
#' @export
reticulate::array_reshape
