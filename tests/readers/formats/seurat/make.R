# Writes the objects beside it, from made-up counts. Last run with SeuratObject 5.4.0.
library(SeuratObject)

# The count of gene g in cell c is 10 g + c, so that every value says where it belongs.
counts <- function(genes, cells) {
  x <- outer(10 * genes, cells, "+")
  dimnames(x) <- list(paste0("g", genes), paste0("c", cells))
  as.sparse(x)
}
save <- function(object, name) saveRDS(object, paste0(name, ".rds"), compress = "xz")

merged <- merge(
  CreateSeuratObject(counts(c(3, 1, 2), 1:4), project = "a"),
  CreateSeuratObject(counts(c(5, 4, 2, 3), 5:6), project = "b")
)
merged[["SCT"]] <- CreateAssayObject(round(counts(1:5, 1:6) / 2))
DefaultAssay(merged) <- "SCT"
save(merged, "merged")

interleaved <- CreateSeuratObject(counts(1:5, 1:6))
interleaved$batch <- rep(c("b", "a"), 3)
LayerData(interleaved, "data") <- log1p(counts(1:5, 1:6))
interleaved[["RNA"]] <- split(interleaved[["RNA"]], f = interleaved$batch)
save(interleaved, "split")

types <- list("Gene Expression" = counts(1:5, 1:6), "Antibody Capture" = counts(7:9, 1:6))
save(CreateSeuratObject(types), "types")

old <- CreateSeuratObject(CreateAssayObject(counts(1:5, 1:6)))
LayerData(old, "data") <- log1p(counts(1:5, 1:6))
old[["ADT"]] <- CreateAssayObject(counts(7:9, 1:6))
save(old, "version-3")
