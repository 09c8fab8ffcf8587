import pytest

from alto_core.errors import InputError
from alto_core.readers.read import read_counts
from tests.readers.helpers import cells, tabs


def test_a_kraken_report_is_refused_with_the_way_on(read_text):
    rows = "9.5 95 0 D 2 Bacteria\n9.5 95 5 P 12 Firmicutes\n9.0 90 90 G 15 Bacillus\n"
    with pytest.raises(InputError, match="kraken-biom"):
        read_text(tabs(rows))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("sample,age,bmi,sex\nx,31,22.5,F\ny,45,27,M\n", "looks like metadata"),
        ("sample,site,crp\nx,gut,31\ny,skin,4\n", "looks like metadata"),
        ("SampleID,Subject,GW,Trim,Outcome,Cohort,Run\nx,p,7,1,a,b,c\n", "looks like metadata"),
        ("#SampleID,LinkerPrimerSequence,a,b\nx,GTGC,1,2\ny,GTGC,3,4\n", "looks like metadata"),
        (",input,filtered,nonchim\nx,90,80,70\ny,60,50,40\n", "DADA2"),
        (",SampleID,Group\n1,7,a\n2,9,b\n", "looks like metadata"),
        ("Feature ID,Taxon,Confidence\na,k__K; g__A,0.9\nb,k__K,0.8\n", "looks like a taxonomy"),
        ("OTU,Size,Taxonomy\nOtu1,90,Bact(100);Firm(99);\n", "looks like a taxonomy"),
        (",Kingdom,Phylum,Genus\na,K,P,G\nb,K,P,H\n", "looks like a taxonomy"),
        (",baseMean,log2FoldChange,lfcSE,stat,pvalue,padj\ng,9.5,1.5,0.2,7.5,0.1,NA\n", "DESeq2"),
        (",logFC,AveExpr,t,P.Value,adj.P.Val,B\ng,1.5,9.5,2.5,0.1,0.2,3.5\n", "differential test"),
        (",S1,S2,S3\nS1,0,0.2,0.5\nS2,0.2,0,0.4\nS3,0.5,0.4,0\n", "distances"),
        ("sample-id,input,filtered,denoised\nx,90,80,70\ny,60,50,40\n", "DADA2"),
    ],
)
def test_a_table_of_something_else_is_called_what_it_is(content, cause, read_text):
    with pytest.raises(InputError, match=cause):
        read_text(content)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("gene,A,B,log2FoldChange,lfcSE,stat,padj\ng,1,2,-1.5,0.2,-7.5,0.1\n", {}, [[1], [2]]),
        ("gene,name,biotype,chrom,sample_a\ng,ACTB,coding,X,7\n", {}, [[7]]),
        ("sample,site,sex,diet,plot,day,OTU1,OTU2\nx,a,F,b,c,d,1,2\n", {}, [[1, 2]]),
        ("#SampleID,LinkerPrimerSequence,OTU1,OTU2\nx,GTGC,1,2\n", {}, [[1, 2]]),
        ("OTU,Input,Filtered,Effluent\nOTU1,1,2,3\n", {}, [[1], [2], [3]]),
        ("sample,site,sex,oak,ash\nx,a,F,1,2\n", {}, [[1, 2]]),
        ("sample,site,crp\nx,gut,31\n", {"samples_in": "rows"}, [[31]]),
        ("sample,1,2,3\n1,0,5,1\n2,4,0,2\n3,1,1,0\n", {}, [[0, 5, 1], [4, 0, 2], [1, 1, 0]]),
    ],
)
def test_counts_that_resemble_those_tables_are_read(content, options, expected, read_text):
    assert cells(read_text(content, **options)) == expected


def test_statistics_of_a_run_are_metadata_beside_the_counts(write):
    files = [write("sample,a,b\nx,1,2\n"), write("id,input,filtered,merged\nx,9,8,7\n", "run.csv")]
    assert list(read_counts(files).metadata) == ["input", "filtered", "merged"]


def test_files_of_one_sample_each_are_counts_whatever_describes_their_rows(write):
    rows = "".join(f"bc{i},{'ab'[i % 2]},{i}\n" for i in range(30))
    files = [write("barcode,group,count\n" + rows, f"{name}.csv") for name in "AB"]
    assert cells(read_counts(files)) == [list(range(30))] * 2


def test_metadata_beside_files_of_one_sample_is_never_a_sample(write):
    genes = "gene,count\n" + "".join(f"g{i},{i}\n" for i in range(30))
    files = [write(genes, f"S{i}.csv") for i in range(24)]
    rows = "".join(f"S{i},{'ab'[i % 2]},{i}\n" for i in range(24))
    table = read_counts([*files, write("SampleID,group,CRP\n" + rows, "about.csv")])
    assert (table.counts.shape, list(table.metadata)) == ((24, 30), ["group", "CRP"])
    with pytest.raises(InputError, match=r"about\.csv has no feature in common"):
        read_counts([*files, write("who,group,CRP\n" + rows, "about.csv")])
